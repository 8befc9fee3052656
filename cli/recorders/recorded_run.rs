//! Makes a recording of the timer and its command into a profile of the command alone.

use profpipe_core::model::{Outcome, Profile, Quantity, TIMER_NAME, Thread};

pub struct RecordedRun {
    pub program: String,
    pub timer_pid: u32,
    pub outcome: Outcome,
    /// Says what went wrong, if the outcome is a failure.
    pub complaint: Option<String>,
    /// Whether only running threads were sampled, which the file does not say.
    pub is_cpu_time: bool,
}

impl RecordedRun {
    pub fn apply_to(&self, profile: &mut Profile) {
        self.remove_timer(profile);
        if self.is_cpu_time {
            let columns = profile.sample_tables_mut().flat_map(|table| &mut table.weights);
            columns.for_each(|weights| weights.kind.quantity = Quantity::CpuTime);
        }
        let meta = &mut profile.meta;
        meta.product.clone_from(&self.program);
        meta.outcome = self.outcome;
        // The samples do not show a wait before the first or after the last.
        meta.duration = self.outcome.elapsed_ms.or(meta.duration);
    }

    fn remove_timer(&self, profile: &mut Profile) {
        let timer_pid = self.timer_pid.to_string();
        let is_timer = |thread: &Thread| {
            // samply calls a process `123.1` after an `exec`.
            let pid = profile.processes[thread.process].pid.split('.').next();
            pid == Some(&timer_pid) || thread.name == TIMER_NAME
        };
        let of_timer: Vec<bool> = profile.threads.iter().map(is_timer).collect();
        profile.remove_threads(|thread| (!of_timer[thread.index()]).then_some(thread));
        profile.compact();

        for thread in profile.threads.iter().filter(|thread| thread.is_main) {
            let name = &mut profile.processes[thread.process].name;
            if name.as_deref() == Some(TIMER_NAME) {
                *name = Some(thread.name.clone());
            }
        }
        // It is the timer's where that had more samples than the command.
        let main = profile.meta.main_executable.as_ref();
        if !profile.libs.iter().any(|lib| Some(&lib.name) == main) {
            profile.meta.main_executable = busiest_executable(profile);
        }
    }
}

fn busiest_executable(profile: &Profile) -> Option<String> {
    let busiest = profile.threads.iter().max_by_key(|thread| thread.tables[0].len())?;
    let process = profile.processes[busiest.process].name.as_deref()?;
    // Linux cuts a process's name at 15 bytes.
    let is_named =
        |lib: &&String| *lib == process || process.len() == 15 && lib.starts_with(process);
    profile.libs.iter().map(|lib| &lib.name).find(is_named).cloned()
}
