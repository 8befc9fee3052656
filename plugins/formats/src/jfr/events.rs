//! The events that are samples, and what each weighs.

/// The first of these that a recording has is its default.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    Execution,
    CpuTime,
    Wall,
    Native,
    Allocation,
    /// The older way to sample allocations. A recording that has both counts the same bytes twice.
    BufferAllocation,
    Lock,
    Park,
    Sleep,
    MonitorWait,
    Socket,
    File,
    Malloc,
    LiveObject,
    OldObject,
}

pub(super) enum Amount {
    One,
    Field(&'static str),
    /// The ticks of CPU time since the thread's last sample.
    OwnPeriod,
    Duration,
}

impl Amount {
    /// The one that holds it.
    pub(super) fn field(&self) -> Option<&'static str> {
        match self {
            One => None,
            Field(name) => Some(name),
            OwnPeriod => Some("samplingPeriod"),
            Duration => Some("duration"),
        }
    }
}

use Amount::*;
use Event::*;

/// Each with the field that names a class.
pub(super) const SAMPLED: [(&str, Event, Amount, &str); 19] = [
    ("jdk.ExecutionSample", Execution, One, ""),
    ("jdk.CPUTimeSample", CpuTime, OwnPeriod, ""),
    ("profiler.WallClockSample", Wall, Field("samples"), ""),
    ("jdk.NativeMethodSample", Native, One, ""),
    ("jdk.ObjectAllocationSample", Allocation, Field("weight"), "objectClass"),
    ("jdk.ObjectAllocationInNewTLAB", BufferAllocation, Field("tlabSize"), "objectClass"),
    ("jdk.ObjectAllocationOutsideTLAB", BufferAllocation, Field("allocationSize"), "objectClass"),
    ("jdk.JavaMonitorEnter", Lock, Duration, "monitorClass"),
    ("jdk.ThreadPark", Park, Duration, "parkedClass"),
    ("jdk.ThreadSleep", Sleep, Duration, ""),
    ("jdk.JavaMonitorWait", MonitorWait, Duration, "monitorClass"),
    ("jdk.SocketRead", Socket, Duration, ""),
    ("jdk.SocketWrite", Socket, Duration, ""),
    ("jdk.FileRead", File, Duration, ""),
    ("jdk.FileWrite", File, Duration, ""),
    ("jdk.FileForce", File, Duration, ""),
    ("jdk.OldObjectSample", OldObject, One, ""),
    ("profiler.Malloc", Malloc, Field("size"), ""),
    ("profiler.LiveObject", LiveObject, Field("allocationSize"), "objectClass"),
];

/// A position in [`SAMPLED`].
pub(super) fn sampled(type_name: &str) -> Option<usize> {
    SAMPLED.iter().position(|it| it.0 == type_name)
}
