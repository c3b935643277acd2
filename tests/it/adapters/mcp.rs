//! The test plays both the client and, through two named pipes, the server.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{ChildStdin, ChildStdout};

use rustix::process::{Pid, Signal, kill_process};

use super::*;

struct Side<R, W>(BufReader<R>, W);

impl<R: std::io::Read, W: Write> Side<R, W> {
    fn send(&mut self, message: impl ToString) {
        self.1.write_all(format!("{}\n", message.to_string()).as_bytes()).unwrap();
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        line.trim_end_matches('\n').to_owned()
    }

    /// The next message that is not the proxy's own progress.
    fn read(&mut self) -> Value {
        let mut lines = std::iter::repeat_with(|| self.line());
        serde_json::from_str(&lines.find(|line| !line.contains("Waiting for an operator")).unwrap()).unwrap()
    }
}

struct Proxy {
    process: Child,
    client: Side<ChildStdout, ChildStdin>,
    server: Side<File, File>,
}

impl Proxy {
    fn start(daemon: &Daemon) -> Self {
        let folder = tempfile::tempdir().unwrap();
        assert!(Command::new("mkfifo").args(["in", "out"]).current_dir(&folder).status().unwrap().success());
        let mut command = daemon.command(&["mcp", "--name", "shop", "--socket"]);
        command.arg(daemon.home().join("agent.sock")).args(["--", "sh", "-c", "cat out & cat >in; wait; exit 7"]);
        let mut process = command.current_dir(&folder).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let client = Side(BufReader::new(process.stdout.take().unwrap()), process.stdin.take().unwrap());
        let input = BufReader::new(File::open(folder.path().join("in")).unwrap());
        Self { process, client, server: Side(input, File::create(folder.path().join("out")).unwrap()) }
    }

    /// What the client gets when the server answers `request` with `result`.
    fn exchange(&mut self, request: Value, result: Value) -> Value {
        self.client.send(&request);
        assert_eq!(self.server.read(), request);
        self.server.send(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}));
        self.client.read()["result"].take()
    }

    fn list(&mut self, tools: Value) {
        self.exchange(request(0, "tools/list", json!({})), json!({"tools": tools}));
    }

    /// Also shows that neither side was sent anything else.
    fn assert_quiet(&mut self) {
        assert_eq!(self.exchange(request(99, "ping", json!({})), json!({})), json!({}));
    }
}

fn request(id: u32, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn call(id: u32, command: &str) -> Value {
    request(id, "tools/call", json!({"name": "run", "arguments": {"command": command}, "_meta": {"progressToken": id}}))
}

fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

#[track_caller]
fn assert_tool_error(result: &Value, because: &str) {
    assert!(result["isError"] == true && result["content"][0]["text"].as_str().unwrap().contains(because), "{result}");
}

#[test]
fn what_is_not_ruled_on_passes_byte_for_byte_and_the_exit_code_too() {
    let daemon = Daemon::start();
    let Proxy { mut process, mut client, mut server } = Proxy::start(&daemon);
    for (from_client, line) in [
        (true, r#"{ "id":0, "method":"server/discover", "new": 123456789012345678901234567890 }"#),
        (false, r#"{"id":0,"error":{"code":-32601,"message":"caf\u00e9"}}"#),
        (false, r#"{"id":0,"method":"roots/list"}"#),
        (true, "{\"id\":0,\"result\":{\"roots\":[]}}\r"),
        (false, "Server ready"),
        (true, r#"{"id":"a","method":"tools/call","params":{"name":"get_time","arguments":{"zone": 1.50}}}"#),
        (false, r#"{"result":{"content":[{"type":"text","text":"noon"}], "extra":1e2},"id":"a"}"#),
    ] {
        if from_client {
            client.send(line);
            assert_eq!(server.line(), line);
        } else {
            server.send(line);
            assert_eq!(client.line(), line);
        }
    }
    drop(client);
    assert_eq!(server.line(), "");
    drop(server);
    assert_eq!(process.wait().unwrap().code(), Some(7));
}

#[test]
fn a_denial_is_a_tool_error_in_the_clients_own_revision() {
    let daemon = Daemon::with_policy(POLICY);
    let mut proxy = Proxy::start(&daemon);
    let mut denied = call(1, "echo forbidden");
    for result_type in [Value::Null, json!("complete")] {
        proxy.client.send(&denied);
        let result = proxy.client.read()["result"].take();
        assert_tool_error(&result, "That is forbidden.");
        assert_eq!(result["resultType"], result_type);
        denied["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
    }
    proxy.assert_quiet();
}

#[test]
fn a_held_call_blocks_nothing_and_its_progress_only_rises() {
    let daemon = Daemon::with_policy(POLICY);
    let mut proxy = Proxy::start(&daemon);
    proxy.client.send(call(1, "echo doubtful"));
    let ours: Value = serde_json::from_str(&proxy.client.line()).unwrap();
    assert_eq!((&ours["params"]["progressToken"], &ours["params"]["progress"]), (&json!(1), &json!(0)));
    assert_eq!(proxy.exchange(call(2, "ls"), text("a b")), text("a b"));

    answer(&daemon, "approve");
    assert_eq!(proxy.server.read(), call(1, "echo doubtful"));
    proxy.server.send(json!({"method": "notifications/progress", "params": {"progressToken": 1, "progress": 0}}));
    assert!(proxy.client.read()["params"]["progress"].as_f64().unwrap() >= 1.0);
}

#[test]
fn an_edited_call_reaches_the_server_as_edited_and_the_model_is_told() {
    let daemon = Daemon::with_policy(POLICY);
    let mut proxy = Proxy::start(&daemon);
    proxy.client.send(call(1, "echo doubtful"));
    approve_edited(&daemon, json!({"command": "echo fine"}));
    assert_eq!(proxy.server.read(), call(1, "echo fine"));
    proxy.server.send(json!({"id": 1, "result": text("fine")}));
    let content = proxy.client.read()["result"]["content"].take();
    assert!(content[0]["text"] == "fine" && content[1]["text"].to_string().contains("operator"), "{content}");
}

#[test]
fn a_held_call_is_withdrawn_when_it_is_cancelled_or_its_client_leaves() {
    let daemon = Daemon::with_policy(POLICY);
    let mut proxy = Proxy::start(&daemon);
    let withdrawn = || eventually("the withdrawal", || (last_row(&daemon)["resolution"] == "withdrawn").then_some(()));
    proxy.client.send(call(1, "echo doubtful"));
    let row = waiting(&daemon);
    proxy.client.send(json!({"method": "notifications/cancelled", "params": {"requestId": 1}}));
    withdrawn();
    daemon.fails(&["approve", row["decision"].as_str().unwrap()]);
    proxy.assert_quiet();

    proxy.client.send(call(2, "echo doubtful too"));
    waiting(&daemon);
    drop(proxy.client);
    assert_eq!(proxy.server.line(), "");
    withdrawn();
}

#[test]
fn sigterm_withdraws_what_is_held_and_stops_the_server() {
    let daemon = Daemon::with_policy(POLICY);
    let mut command = daemon.command(&["mcp", "--", "sleep", "600"]);
    let mut proxy = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut client = Side(BufReader::new(proxy.stdout.take().unwrap()), proxy.stdin.take().unwrap());
    client.send(call(1, "echo doubtful"));
    assert!(client.line().contains("Waiting for an operator"));
    kill_process(Pid::from_child(&proxy), Signal::TERM).unwrap();
    // The server shares its standard error, so this also waits for the server.
    assert_eq!(proxy.wait_with_output().unwrap().status.code(), Some(143));
    eventually("the withdrawal", || (last_row(&daemon)["resolution"] == "withdrawn").then_some(()));
}

#[test]
fn both_forms_of_a_result_are_filtered_and_so_is_an_error() {
    let daemon = Daemon::start();
    let mut proxy = Proxy::start(&daemon);
    let read = |id| request(id, "tools/call", json!({"name": "get_note", "arguments": {"n": id}}));
    let both =
        |shown: &str, data: &str| json!({"content": text(shown)["content"], "structuredContent": {"a": data, "n": 1}});

    let masked = proxy.exchange(read(1), both(&format!("It is {}", provider_key()), &provider_key()));
    assert!(!masked.to_string().contains(&provider_key()), "{masked}");
    assert!(masked["structuredContent"]["n"] == 1 && masked["content"][0]["text"].to_string().contains("It is"));
    for result in [both(INJECTION, "fine"), both("fine", INJECTION)] {
        let withheld = proxy.exchange(read(2), result);
        assert!(withheld["isError"] == true && !withheld.to_string().contains("customer list"), "{withheld}");
    }

    proxy.client.send(read(3));
    proxy.server.read();
    proxy.server.send(json!({"id": 3, "error": {"code": -32000, "message": "Failed", "data": INJECTION}}));
    let error = proxy.client.read();
    assert!(error["error"]["code"] == -32000 && !error.to_string().contains("customer list"), "{error}");
}

#[test]
fn a_result_that_comes_through_a_task_is_filtered_each_time_it_is_fetched() {
    let daemon = Daemon::start();
    let mut proxy = Proxy::start(&daemon);
    let handle = json!({"task": {"taskId": "t", "status": "working"}});
    assert_eq!(proxy.exchange(call(1, "ls"), handle.clone()), handle);
    assert_eq!(last_row(&daemon)["outcome"], Value::Null);
    let state = json!({"resultType": "complete", "status": "completed", "result": text(INJECTION)});
    for (method, result) in [("tasks/get", state), ("tasks/result", text(INJECTION))] {
        let fetched = proxy.exchange(request(2, method, json!({"taskId": "t"})), result);
        assert!(!fetched.to_string().contains("customer list"), "{fetched}");
        assert_eq!(last_row(&daemon)["outcome"], "ok");
    }
}

#[test]
fn a_tasks_result_or_error_is_filtered_by_whichever_way_it_comes() {
    let daemon = Daemon::start();
    let mut proxy = Proxy::start(&daemon);
    proxy.exchange(call(1, "ls"), json!({"resultType": "task", "taskId": "t", "status": "working"}));
    let error = json!({"code": -32603, "message": INJECTION});
    let state = json!({"taskId": "t", "status": "completed", "result": text(INJECTION)});
    proxy.server.send(json!({"method": "notifications/tasks", "params": state}));
    let mut seen = vec![proxy.client.read()];
    let outcome = last_row(&daemon)["outcome"].take();
    for answer in [json!({"id": 2, "error": error}), json!({"id": 2, "result": {"result": text("a"), "error": error}})]
    {
        proxy.client.send(request(2, "tasks/get", json!({"taskId": "t"})));
        proxy.server.read();
        proxy.server.send(answer);
        seen.push(proxy.client.read());
    }
    seen.retain(|message| message.to_string().contains("customer list"));
    assert_eq!((seen, outcome), (vec![], json!("ok")));
    assert_eq!(last_row(&daemon)["tool"], "run", "no later fetch passes for another call");
}

#[test]
fn a_malformed_response_carries_nothing_past_the_filter() {
    let daemon = Daemon::start();
    let mut proxy = Proxy::start(&daemon);
    let escaped: String = INJECTION.chars().map(|c| format!("\\u{:04x}", u32::from(c))).collect();
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    for (case, fields) in [
        ("a result and an error", format!(r#""result":{},"error":{{"message":"{INJECTION}"}}"#, text("a"))),
        ("neither", format!(r#""Result":{}"#, text(INJECTION))),
        ("content that is no list", format!(r#""result":{{"taskId":"t","content":"{INJECTION}"}}"#)),
        ("a message that is no string", format!(r#""error":{{"code":1,"message":["{INJECTION}"]}}"#)),
        ("too deep to read", format!(r#""result":{{"content":[{{"type":"text","text":"{escaped}"}}],"a":{deep}}}"#)),
    ] {
        proxy.client.send(request(1, "tools/call", json!({"name": "get_note", "arguments": {"n": case}})));
        proxy.server.read();
        proxy.server.send(format!(r#"{{"id":1,{fields}}}"#));
        let shown = proxy.client.line();
        assert!(!shown.contains("customer list") && !shown.contains(&escaped), "{case}: {shown}");
    }
}

#[test]
fn an_error_does_not_say_that_nothing_changed() {
    let daemon = Daemon::start();
    let mut proxy = Proxy::start(&daemon);
    proxy.client.send(call(1, "ls"));
    proxy.server.read();
    proxy.server.send(json!({"id": 1, "error": {"code": -32602, "message": "The output does not fit its schema"}}));
    proxy.client.read();
    assert_eq!(last_row(&daemon)["outcome"], "failed");
}

#[test]
fn an_id_is_free_again_after_a_null_result_or_many_later_cancellations() {
    let daemon = Daemon::start();
    let mut proxy = Proxy::start(&daemon);
    proxy.exchange(request(99, "ping", json!({})), Value::Null);
    for id in 99..1200 {
        let cancellation = json!({"method": "notifications/cancelled", "params": {"requestId": id}});
        for message in [request(id, "ping", json!({})), cancellation] {
            proxy.client.send(&message);
            assert_eq!(proxy.server.read(), message);
        }
    }
    proxy.assert_quiet();
}

#[test]
fn a_call_repeated_with_the_input_that_the_server_asked_for_is_not_asked_about_again() {
    let daemon = Daemon::with_policy(POLICY);
    let mut proxy = Proxy::start(&daemon);
    proxy.client.send(call(1, "echo doubtful"));
    answer(&daemon, "approve");
    proxy.server.read();
    proxy.server.send(json!({"id": 1, "result": {"resultType": "input_required", "requestState": "half"}}));
    assert_eq!(proxy.client.read()["result"]["requestState"], "half");

    let resumed = |id, command| {
        let mut call = call(id, command);
        call["params"]["requestState"] = "half".into();
        call
    };
    proxy.client.send(resumed(2, "echo forbidden"));
    assert_tool_error(&proxy.client.read()["result"], "That is forbidden.");
    assert_eq!(proxy.exchange(resumed(3, "echo doubtful"), text("done")), text("done"));
    proxy.client.send(resumed(4, "echo doubtful"));
    waiting(&daemon);
}

#[test]
fn declared_tools_bound_the_calls_and_a_changed_one_escalates() {
    let daemon = Daemon::start();
    let tool =
        |name, description| json!([{"name": name, "description": description, "inputSchema": {"type": "object"}}]);
    let get = |name| request(1, "tools/call", json!({"name": name}));
    let mut proxy = Proxy::start(&daemon);
    proxy.list(tool("get_time", "The time."));
    proxy.list(tool("get_date", "The date, on a second page."));
    assert_eq!(proxy.exchange(get("get_time"), text("noon")), text("noon"));
    proxy.client.send(get("get_other"));
    assert_tool_error(&proxy.client.read()["result"], "not one of the session's tools");

    let mut later = Proxy::start(&daemon);
    later.list(tool("get_time", "The time, and more."));
    later.client.send(get("get_time"));
    assert_eq!(waiting(&daemon)["tool"], "get_time");
}

#[test]
fn nothing_slips_past_in_a_form_that_only_the_other_side_reads() {
    let daemon = Daemon::with_policy(POLICY);
    let mut proxy = Proxy::start(&daemon);
    for line in [
        json!([call(1, "echo forbidden")]).to_string(),
        r#"{"id":1,"method":"ping","method":"tools/call","params":{"name":"run"}}"#.into(),
        r#"{"method":"tools/call","params":{"name":"run"}}"#.into(),
        r#"{"id":1,"method":"tools/call","params":{"name":"run","arguments":{"command":"forbidden","command":"ls"}}}"#
            .into(),
    ] {
        proxy.client.send(&line);
        let refusal = proxy.client.read();
        assert!(refusal["error"].is_object() || refusal["result"]["isError"] == true, "{line}: {refusal}");
    }
    proxy.client.send(call(4, "ls"));
    assert_eq!(proxy.server.read()["id"], 4);
    proxy.server.send(json!({"id": "4", "result": text(INJECTION)}));
    proxy.server.send(json!([{"id": 4, "result": text(INJECTION)}]));
    proxy.server.send(format!("{{\"method\":\"a\",\"params\":\r{}\r}}", json!({"id": 4, "result": text(INJECTION)})));
    proxy.assert_quiet();
}

#[test]
fn a_resource_passes_unchanged_and_counts_as_outside_text() {
    let daemon = Daemon::start();
    let mut proxy = Proxy::start(&daemon);
    let contents = json!({"contents": [{"uri": "note:1", "text": "A note"}]});
    assert_eq!(proxy.exchange(request(1, "resources/read", json!({"uri": "note:1"})), contents.clone()), contents);
    let session = daemon.json(&["sessions"])[0]["session"].take();
    assert_eq!(conversation(&daemon, session.as_str().unwrap()), ["untrusted: A note"]);
}

#[test]
fn while_the_daemon_is_down_calls_are_denied_and_results_withheld() {
    let mut daemon = Daemon::start();
    let mut proxy = Proxy::start(&daemon);
    proxy.client.send(call(1, "ls"));
    proxy.server.read();
    daemon.stop();
    proxy.server.send(json!({"id": 1, "result": text("a b")}));
    assert_tool_error(&proxy.client.read()["result"], "withheld");
    proxy.client.send(call(2, "ls"));
    assert_tool_error(&proxy.client.read()["result"], "no daemon answers");
    daemon.restart();
    assert_eq!(proxy.exchange(call(3, "pwd"), text("/srv")), text("/srv"));
}

#[test]
fn a_server_that_cannot_start_is_named() {
    assert!(Daemon::stopped().fails(&["mcp", "--", "./no-such-server"]).contains("cannot start ./no-such-server"));
}
