//! One build request, with the session through which BuildKit asks for logins.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use bollard::auth::DockerCredentials;
use bollard::query_parameters::BuildImageOptions;
use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use tokio_util::sync::CancellationToken;

use crate::build_log::Log;
use crate::failure::Answer;
use crate::resource::Resource;
use crate::stream_end::without_leftover;
use crate::{Failure, Result};

pub(crate) struct Session {
    /// The tag that the image gets.
    pub lease: Arc<Resource>,
    pub options: BuildImageOptions,
    /// The login for each registry.
    pub logins: HashMap<String, DockerCredentials>,
    pub timeout: Duration,
}

impl Session {
    /// Sends the context, and returns the log and the build's outcome.
    ///
    /// bollard never stops the tasks that serve a session, and each keeps a socket open. So every build gets its own
    /// runtime, which closes them when it ends.
    pub async fn run(
        self,
        context: impl Stream<Item = io::Result<Bytes>> + Send + 'static,
    ) -> Result<(Log, Result<Answer<()>>)> {
        let background = self.lease.engine.0.background.clone();
        let abandoned = CancellationToken::new();
        let _abandon_on_drop = abandoned.clone().drop_guard();
        let thread = background.spawn_blocking(move || {
            let Self { lease, options, logins, timeout } = self;
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let mut log = Log::new();
            let build = lease.engine.within(timeout, "building the image", async {
                let body = Some(bollard::body_try_stream(context));
                let noted = lease.engine.docker().build_image(options, Some(logins), body).try_for_each(|event| {
                    log.note(event);
                    std::future::ready(Ok(()))
                });
                Ok(without_leftover(noted.await))
            });
            let ended = runtime.block_on(abandoned.run_until_cancelled(build)).ok_or(io::ErrorKind::Interrupted)?;
            io::Result::Ok((log, ended))
        });
        thread.await.unwrap_or_else(|error| Err(error.into())).map_err(|error| Failure::host("run a build", error))
    }
}
