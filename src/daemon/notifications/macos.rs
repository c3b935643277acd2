//! Notifications on macOS, where a program with no bundle can show them, but not close them or offer a button.

use tokio_util::sync::CancellationToken;

use super::notice::Notice;

pub async fn is_there() -> bool {
    true
}

/// Never true: there is no Deny to press.
pub async fn show(notice: &Notice, close: &CancellationToken, reached: impl FnOnce(bool)) -> bool {
    let (title, body) = (notice.title.clone(), notice.body.clone());
    let shown = tokio::task::spawn_blocking(move || {
        notify_rust::Notification::new().summary(&title).body(&body).show().is_ok()
    });
    reached(shown.await.unwrap_or(false));
    close.cancelled().await;
    false
}
