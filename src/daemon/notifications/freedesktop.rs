//! Notifications over D-Bus.

use std::time::Duration;

use notify_rust::{Notification, NotificationResponse, Timeout};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::notice::Notice;

const DENY: &str = "deny";
/// A notification server that hangs must not keep anything else waiting.
const PATIENCE: Duration = Duration::from_secs(5);

pub async fn is_there() -> bool {
    // The library has no async form of this, and its blocking form cannot run on the runtime's thread.
    let (found, answer) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || found.send(notify_rust::get_server_information().is_ok()));
    matches!(timeout(PATIENCE, answer).await, Ok(Ok(true)))
}

/// Shows `notice` until `close`, the person or the server ends it. True if Deny was pressed.
pub async fn show(notice: &Notice, close: &CancellationToken, reached: impl FnOnce(bool)) -> bool {
    // Servers render a body as markup, and a title as it is.
    let body = notice.body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut notification = Notification::new();
    notification.appname("secondkey").icon("dialog-warning").summary(&notice.title).body(&body).timeout(Timeout::Never);
    if notice.deniable.is_some() {
        notification.action(DENY, "Deny");
    }
    let handle = timeout(PATIENCE, notification.show_async()).await.ok().and_then(Result::ok);
    reached(handle.is_some());
    let Some(handle) = handle else { return false };
    let mut denied = false;
    let pressed =
        |response: &NotificationResponse| denied = matches!(response, NotificationResponse::Action(it) if it == DENY);
    close.run_until_cancelled(handle.wait_for_action_async(pressed)).await;
    let _ = timeout(PATIENCE, handle.close_async()).await;
    denied
}
