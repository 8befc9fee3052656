//! A number of bytes, as users write one.

use std::fmt::{self, Display};
use std::str::FromStr;

use super::{OptionType, OptionValue};

const PREFIXES: [&str; 5] = ["", "K", "M", "G", "T"];

/// `4096`, `1.5MiB` or `25MB`. A bare `K`, `M`, `G` or `T` is binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct ByteSize(pub u64);

impl OptionValue for ByteSize {
    const TYPE: OptionType = OptionType::Text;
}

impl FromStr for ByteSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit = unit.to_ascii_uppercase();
        let factor =
            (0..).zip(PREFIXES).find_map(|(power, prefix)| match unit.strip_prefix(prefix)? {
                "" | "IB" => Some(1024_f64.powi(power)),
                "B" => Some(1000_f64.powi(power)),
                _ => None,
            });
        let bytes = factor.zip(number.trim().parse::<f64>().ok()).map(|(factor, n)| factor * n);
        match bytes.filter(|bytes| (0.0..u64::MAX as f64).contains(bytes)) {
            Some(bytes) => Ok(Self(bytes as u64)),
            None => Err(format!("expected a size such as 500KiB, 1.5MiB or 25MB, found `{text}`")),
        }
    }
}

impl TryFrom<String> for ByteSize {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Rounded up to a tenth, so that what is shown is always enough.
impl Display for ByteSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = (self.0.max(1).ilog2() / 10).min(4);
        let tenths = (self.0 as f64 * 10.0 / f64::from(1024_u16).powi(power.cast_signed())).ceil();
        match power {
            0 => write!(f, "{} bytes", self.0),
            _ => write!(f, "{} {}iB", tenths / 10.0, PREFIXES[power as usize]),
        }
    }
}

#[test]
fn sizes_take_binary_and_decimal_units() {
    let bytes = |text: &str| text.parse::<ByteSize>().ok().map(|size| size.0);
    let good = ["12", "12b", "2k", "8GiB", "3 mib", "1.5M", "25MB"].map(bytes);
    assert_eq!(good, [12, 12, 2048, 8 << 30, 3 << 20, 3 << 19, 25_000_000].map(Some));
    assert_eq!(["", "GiB", "-1", "5 apples", "99999999999T"].map(bytes), [None; 5]);
    let shown = [1023, 1 << 20, (1 << 20) + 1].map(|bytes| ByteSize(bytes).to_string());
    assert_eq!(shown, ["1023 bytes", "1 MiB", "1.1 MiB"]);
}
