//! Waits for a health check to pass.

use std::time::{Duration, Instant};

use bollard::models::HealthConfig;
use programgen_trial::Cause;

use crate::{Container, Exec, Failure, Output, Result};

const DOCKER_DEFAULT: Duration = Duration::from_secs(30);

/// A health check from a Compose service or an image. A service's missing fields come from its image, then from
/// defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HealthCheck {
    pub test: Option<Vec<String>>,
    pub interval: Option<Duration>,
    pub timeout: Option<Duration>,
    pub start_period: Option<Duration>,
    pub retries: Option<u32>,
}

impl From<HealthConfig> for HealthCheck {
    fn from(config: HealthConfig) -> Self {
        let span = |nanos: Option<i64>| nanos?.try_into().ok().filter(|nanos| *nanos > 0).map(Duration::from_nanos);
        Self {
            test: config.test,
            interval: span(config.interval),
            timeout: span(config.timeout),
            start_period: span(config.start_period),
            retries: config.retries.and_then(|retries| retries.try_into().ok()).filter(|retries| *retries > 0),
        }
    }
}

impl HealthCheck {
    /// Fills in this check from the image's check and the defaults. Returns `None` if there is no check to run.
    pub fn over(&self, image: &Self) -> Option<Patience> {
        let exec = match self.test.as_ref().or(image.test.as_ref())?.split_first()? {
            (form, words) if form == "CMD" => Exec::new(words),
            (form, words) if form == "CMD-SHELL" => Exec::new(["/bin/sh", "-c", &words.join(" ")]),
            _ => return None,
        };
        Some(Patience {
            exec: exec.timeout(self.timeout.or(image.timeout).unwrap_or(DOCKER_DEFAULT)),
            interval: self.interval.or(image.interval).unwrap_or(DOCKER_DEFAULT),
            start_period: self.start_period.or(image.start_period).unwrap_or_default(),
            retries: self.retries.or(image.retries).unwrap_or(3),
        })
    }
}

/// A health check, and how long it may go on failing.
pub struct Patience {
    pub exec: Exec,
    pub interval: Duration,
    pub start_period: Duration,
    pub retries: u32,
}

impl Patience {
    /// Waits for the check to pass. It gets its stated time and attempts, but is polled more often so that trials start
    /// sooner.
    pub async fn wait(&self, container: &Container, name: &str) -> Result<()> {
        let started = Instant::now();
        let allowed = self.start_period.saturating_add(self.interval.saturating_mul(self.retries));
        let mut pause = Duration::from_millis(50);
        let mut attempts = 0_u32;
        loop {
            let output = container.exec(self.exec.clone()).await;
            if output.as_ref().is_ok_and(|output| output.succeeded()) {
                return Ok(());
            }
            container.require_running(name).await?;
            let output = match output {
                // It has ended and counts as running, so the engine is starting it again. Until then it runs no command.
                Err(_) if container.events.at_the_end(Duration::ZERO).await.ended => {
                    Output { exit_code: Some(1), ..Output::default() }
                }
                output => output?,
            };
            attempts = attempts.saturating_add(1);
            if attempts >= self.retries && started.elapsed() >= allowed {
                let (cause, how) = match output.exit_code {
                    Some(code) => (Cause::Unhealthy, format!("failed with status {code}")),
                    None => (Cause::TimedOut, "timed out".into()),
                };
                let log = [container.output().await?, output.combined()].concat();
                let message = format!("{name} never became healthy: its last health check {how}");
                return Err(Failure::new(cause, message).with_output(log));
            }
            container.engine().interruptible(tokio::time::sleep(pause)).await?;
            pause = (pause * 2).min(self.interval.clamp(Duration::from_millis(50), Duration::from_secs(2)));
        }
    }
}
