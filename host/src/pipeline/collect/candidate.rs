//! Runs a trial that no component planned: a submission that the user wants graded.

use anyhow::Result;
use programgen_trials::{Submission, TrialEvidence};

use super::Collection;
use super::downloads::Author;

impl Collection<'_> {
    /// Writes the trial's evidence under the ID `id`. Its downloads are recorded and replayed, as a control's are.
    pub async fn run_candidate(self, id: &str, submission: &Submission) -> Result<()> {
        let evidence = match self.runner().await {
            Ok(runner) => Box::pin(self.run_offline(runner, submission, Author::Control, None)).await,
            Err(failure) => TrialEvidence::from(failure),
        };
        self.keep(id, evidence)?;
        self.keep_downloads().await
    }
}
