//! Java's thread dumps: those of jstack and of jcmd's `Thread.print`, and the text and JSON of `Thread.dump_to_file`.

mod dump;

use profpipe_core::model::Profile;
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;
use serde_json::Value;

use self::dump::{Dumps, JavaThread};

const TITLE: &str = "Full thread dump ";
const STATES: [&str; 6] = ["NEW", "RUNNABLE", "BLOCKED", "WAITING", "TIMED_WAITING", "TERMINATED"];

register_outside_tests! {
    Plugin::importer::<JavaThreadsImporter>("java-threads", "Java's thread dumps, from jstack or jcmd", sniff)
        .with_endings(&[".tdump", ".txt"])
        .with_features(&[Threads, Labels, Lines, Units, SamplesWithoutStack])
}

fn sniff(probe: &Probe) -> Match {
    let (text, lines) = (probe.text(), || probe.text().lines());
    let is_frame = |line: &str| line.starts_with("   ") && line.trim_end().ends_with(')');
    let starts_plain = |(line, next): (&str, &str)| {
        line.starts_with('#') && header(line).is_some() && is_frame(next)
    };
    let has_state =
        || lines().any(|line| line.trim_start().starts_with("java.lang.Thread.State: "));
    (probe.json()["threadDump"].is_object()
        || text.contains('"')
            && (probe.has_line(TITLE)
                || has_state()
                || lines().zip(lines().skip(1)).any(starts_plain)))
    .into()
}

/// `"main" #1 prio=5 ...`, or `#1 "main" RUNNABLE ...`. A name may hold quotes.
fn header(line: &str) -> Option<JavaThread> {
    let ((before, rest), mut id) = (line.split_once('"')?, None);
    let (name, after) = rest.rsplit_once('"').filter(|(_, after)| after.trim_end() != ":")?;
    if !before.is_empty() {
        id = Some(before.strip_prefix('#')?.trim_end().parse().ok()?);
    }
    let id = id.or_else(|| after.split_whitespace().next()?.strip_prefix('#')?.parse().ok());
    let state = after.split_whitespace().find(|word| STATES.contains(word)).map(String::from);
    Some(JavaThread { id, name: thread_name(name, id), state, ..JavaThread::default() })
}

/// Virtual threads have none as a rule.
fn thread_name(name: &str, id: Option<i64>) -> String {
    if name.is_empty() { format!("#{}", id.unwrap_or_default()) } else { name.into() }
}

#[derive(Deserialize)]
struct JavaThreadsImporter {}

impl Importer for JavaThreadsImporter {
    fn import(&self, mut input: Input, _: &mut Context) -> Result<Profile> {
        let mut dumps = Dumps::default();
        if Probe::from_bytes(input.peek(4096)?).json()["threadDump"].is_object() {
            read_json(input.parse_json()?, &mut dumps);
        } else {
            read_text(input, &mut dumps)?;
        }
        dumps.end_dump();
        if dumps.builder.profile.threads.is_empty() {
            return Err(Error::new("there is no thread with a state or a stack"));
        }
        Ok(dumps.builder.finish_named("Java"))
    }
}

fn read_text(input: Input, dumps: &mut Dumps) -> Result<()> {
    let (mut lines, mut is_in_thread, mut first_id) = (input.lines(), false, None);
    while let Some((_, line)) = lines.next_line()? {
        let text = line.trim();
        if let Some(thread) = header(line) {
            // A dump of `Thread.dump_to_file` has no title, but starts with the same thread as the last.
            if thread.id.is_some() && thread.id == first_id {
                dumps.end_dump();
            }
            first_id = if dumps.threads.is_empty() { thread.id } else { first_id };
            dumps.threads.push(thread);
            is_in_thread = true;
        } else if !text.is_empty()
            && !line.starts_with(char::is_whitespace)
            && !text.starts_with("at ")
        {
            // That also passes over the stacks that a report of a deadlock repeats.
            is_in_thread = false;
            if line.starts_with(TITLE) {
                dumps.end_dump();
            }
        } else if is_in_thread {
            // JDK 21 writes no `at` before the frames of `Thread.dump_to_file`.
            let is_method = text.ends_with(')')
                && text.split_once('(').is_some_and(|(name, _)| !name.contains(' '));
            let method = text.strip_prefix("at ").or(is_method.then_some(text));
            let frame = method.map(|method| dumps.frame(method));
            let Some(thread) = dumps.threads.last_mut() else { continue };
            if let Some(frame) = frame {
                thread.frames.push(frame);
            } else if text.starts_with("Mounted virtual thread") {
                thread.carrier_frames = thread.frames.len();
            } else if let Some(state) = text.strip_prefix("java.lang.Thread.State: ") {
                thread.state = state.split(' ').next().map(String::from);
            } else {
                read_lock(text, thread);
            }
        }
    }
    Ok(())
}

/// `- waiting to lock <0x69ec16e68> (a java.lang.Object)`, or `- locked <java.lang.Object@2b8f2592>`.
fn read_lock(text: &str, thread: &mut JavaThread) -> Option<()> {
    let (verb, rest) = text.strip_prefix("- ")?.split_once('<')?;
    let (lock, rest) = rest.split_once('>').filter(|(lock, _)| !lock.contains(' '))?;
    let class = rest.trim().strip_prefix("(a ").and_then(|class| class.strip_suffix(')'));
    let lock = class.map_or_else(
        || lock.into(),
        |class| format!("{class}@{}", lock.trim_start_matches(['0', 'x'])),
    );
    match verb.trim() {
        "locked" | "" => thread.holds.push(lock),
        "waiting on" => thread.released = Some(lock),
        "waiting to lock" | "parking to wait for" | "waiting to re-lock in wait()" => {
            (thread.wants, thread.owner_id) =
                (Some(lock), rest.split_once("owner #").and_then(|(_, id)| id.trim().parse().ok()));
        }
        _ => {}
    }
    Some(())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    thread_dump: ThreadDump,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ThreadDump {
    #[serde(default)]
    process_id: Value,
    thread_containers: Vec<Container>,
}

#[derive(Deserialize)]
struct Container {
    threads: Vec<Thread>,
}

/// States and locks are there from JDK 25 on.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    tid: Value,
    name: String,
    stack: Vec<String>,
    state: Option<String>,
    blocked_on: Option<String>,
    waiting_on: Option<String>,
    #[serde(default)]
    park_blocker: Value,
    #[serde(default)]
    monitors_owned: Vec<Monitors>,
}

#[derive(Deserialize)]
struct Monitors {
    locks: Vec<Option<String>>,
}

fn read_json(File { thread_dump }: File, dumps: &mut Dumps) {
    let number = |value: &Value| value.as_i64().or_else(|| value.as_str()?.parse().ok());
    dumps.pid = number(&thread_dump.process_id).unwrap_or_default().unsigned_abs();
    for it in thread_dump.thread_containers.into_iter().flat_map(|container| container.threads) {
        let (id, frames) =
            (number(&it.tid), it.stack.iter().map(|text| dumps.frame(text)).collect());
        dumps.threads.push(JavaThread {
            id,
            name: thread_name(&it.name, id),
            state: it.state,
            frames,
            carrier_frames: 0,
            wants: it.blocked_on.or_else(|| it.park_blocker["object"].as_str().map(String::from)),
            released: it.waiting_on,
            holds: it.monitors_owned.into_iter().flat_map(|it| it.locks).flatten().collect(),
            owner_id: number(&it.park_blocker["owner"]),
        });
    }
}
