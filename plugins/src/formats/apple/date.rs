//! The `Date/Time:` of a report.

/// Milliseconds since 1970 of `2026-03-02 09:15:00.250 +0100`.
pub(in crate::formats) fn date(text: &str) -> Option<f64> {
    let [day, time, zone] = text.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let fields = |text: &str, separator: char| -> Option<[i64; 3]> {
        let numbers = text.split(separator).map(|field| field.parse::<u16>().ok().map(i64::from));
        numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
    };
    let (time, fraction) = time.split_once('.').unwrap_or((time, "0"));
    let ([year, month, day], [hour, minute, second]) = (fields(day, '-')?, fields(time, ':')?);
    let fraction: f64 = format!("0.{fraction}").parse().ok().filter(|&fraction| fraction < 1.0)?;
    let zone = i64::from(zone.parse::<i16>().ok()?);

    // Years that start in March have their leap day last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
    const DAYS_TO_1970: i64 = 719_469;
    let minutes = ((days - DAYS_TO_1970) * 24 + hour - zone / 100) * 60 + minute - zone % 100;
    Some((minutes * 60 + second) as f64 * 1e3 + (fraction * 1e3).round())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_those_of_gnu_date() {
        assert_eq!(date(" 2026-03-02 09:15:00.250 +0100"), Some(1_772_439_300_250.0));
        assert_eq!(date("2024-02-29 23:59:59 -0330"), Some(1_709_263_799_000.0));
        assert_eq!(date("yesterday at noon"), None);
    }
}
