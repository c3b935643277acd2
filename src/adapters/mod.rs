//! Host hooks and the MCP proxy.
