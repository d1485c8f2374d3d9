//! Disjoint sets of tasks, each with the weakest of the likenesses that joined it.

use crate::likeness::Likeness;

pub struct Sets {
    parents: Vec<usize>,
    /// Set for the root of each set that has more than one task.
    weakest: Vec<Option<Likeness>>,
}

impl Sets {
    pub fn new(tasks: usize) -> Self {
        Self { parents: (0..tasks).collect(), weakest: vec![None; tasks] }
    }

    /// The first task of the set.
    pub fn root(&mut self, mut task: usize) -> usize {
        while self.parents[task] != task {
            self.parents[task] = self.parents[self.parents[task]];
            task = self.parents[task];
        }
        task
    }

    pub fn roots(&self) -> Vec<usize> {
        (0..self.parents.len()).filter(|task| self.parents[*task] == *task).collect()
    }

    pub fn weakest(&self, root: usize) -> Option<Likeness> {
        self.weakest[root]
    }

    /// Joins the sets of two tasks if they are alike. Tasks of one set are not compared.
    pub fn join_if(&mut self, a: usize, b: usize, compare: impl FnOnce() -> Option<Likeness>) {
        let roots = [self.root(a), self.root(b)];
        let (first, other) = (roots[0].min(roots[1]), roots[0].max(roots[1]));
        if first == other {
            return;
        }
        let Some(likeness) = compare() else { return };
        let all = [Some(likeness), self.weakest[first], self.weakest[other]];
        self.weakest[first] = all.into_iter().flatten().min_by_key(Likeness::strength);
        self.parents[other] = first;
    }
}
