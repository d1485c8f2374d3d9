//! Works around how bollard ends a stream of JSON lines.

use crate::failure::{Answer, explain};

/// Ignores bollard's error about leftover bytes at the end of a build's or a pull's events.
///
/// bollard reports that error if the last line break arrives apart from its line. A stream that was really cut gives
/// the same error, so the caller must check that the image exists.
pub(crate) fn without_leftover(ended: Answer<()>) -> Answer<()> {
    ended.or_else(|error| if explain(&error) == "bytes remaining on stream" { Ok(()) } else { Err(error) })
}

#[cfg(test)]
mod tests {
    use futures_util::TryStreamExt;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    /// Pulls from a mock engine that sends `last` only after the client has read `first`.
    async fn pull(first: &str, last: &str) -> Answer<()> {
        let folder = tempfile::tempdir().unwrap();
        let socket = folder.path().join("socket");
        let listener = tokio::net::UnixListener::bind(&socket).unwrap();
        let docker = bollard::Docker::connect_with_host(&format!("unix://{}", socket.display())).unwrap();
        let taken = tokio::sync::Notify::new();
        let engine = async {
            let (mut client, _) = listener.accept().await.unwrap();
            assert!(client.read(&mut [0; 4096]).await.unwrap() > 0);
            let start = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{first}", first.len() + last.len());
            client.write_all(start.as_bytes()).await.unwrap();
            taken.notified().await;
            client.write_all(last.as_bytes()).await.unwrap();
            client
        };
        let events =
            docker.create_image(None::<bollard::query_parameters::CreateImageOptions>, None, None).try_for_each(|_| {
                taken.notify_one();
                std::future::ready(Ok(()))
            });
        tokio::join!(engine, events).1
    }

    #[tokio::test]
    async fn a_line_break_that_arrives_alone_is_no_error_and_the_engines_errors_stay() {
        let ended = pull(r#"{"status": "done"}"#, "\r\n").await;
        assert!(ended.is_err(), "bollard is mended, so this module can go");
        assert!(without_leftover(ended).is_ok());
        let refused = pull(r#"{"status": "started"}"#, r#"{"errorDetail": {"message": "denied"}}"#).await;
        assert_eq!(explain(&without_leftover(refused).unwrap_err()), "denied");
    }
}
