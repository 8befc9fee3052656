//! Makes an output fit a size, by giving up the least useful first.

mod details;
mod shares;
mod thinning;

use profpipe_core::analysis::Functions;
use profpipe_core::model::{Caveat, CaveatKind, Profile};
use profpipe_core::plugin::{ByteSize, Context, OutputSize, Plugin, Transform, require_stacks};
use profpipe_core::wording::count;
use profpipe_core::{Error, Result, register_outside_tests};

use self::details::DETAILS;
use self::shares::{Drift, Shares};
use self::thinning::Thinning;

/// In points, for each function's self share.
const MOST_DRIFT: f64 = 0.5;

register_outside_tests! {
    Plugin::transform::<Shrink>("shrink", "Make each output fit a size; it always runs last")
        .with_options(Shrink::OPTIONS)
        .takes_call_graphs()
        .fits_outputs()
}

profpipe_core::options! {
    struct Shrink {
        /// The most that an output may take, such as 1MiB or 25MB
        #[main]
        size: ByteSize,
    }
}

impl Transform for Shrink {
    fn apply(&self, _: &mut Profile, _: &mut Context) -> Result<()> {
        Err(Error::usage("it fits an output, and cannot be one of an input's own transforms"))
    }

    fn fit(
        &self,
        profiles: &[Profile],
        size_of: &OutputSize,
        cx: &mut Context,
    ) -> Result<Option<Vec<Profile>>> {
        let mut search = Search { budget: self.size, size_of, lost: Vec::new() };
        if search.fits(profiles)? {
            return Ok(None);
        }
        require_stacks("shrink", profiles)?;
        let mut profiles = profiles.to_vec();
        let caveat = search.shrink(&mut profiles)?;
        cx.summarize(caveat);
        Ok(Some(profiles))
    }
}

struct Search<'a> {
    budget: ByteSize,
    size_of: &'a OutputSize<'a>,
    /// The details that have been given up so far.
    lost: Vec<&'static str>,
}

/// A profile with fewer call paths, and the caveat that it carries.
type Thinned = (Profile, String);

impl Search<'_> {
    fn fits(&self, profiles: &[Profile]) -> Result<bool> {
        Ok((self.size_of)(profiles, self.budget.0)? <= self.budget.0)
    }

    /// Returns the caveat that the profiles have been given.
    fn shrink(&mut self, profiles: &mut [Profile]) -> Result<String> {
        for detail in DETAILS {
            let changed = profiles.iter_mut().map(detail.give_up).filter(|&had_it| had_it);
            if changed.count() == 0 {
                continue;
            }
            self.lost.retain(|&lost| !detail.includes.contains(&lost));
            self.lost.push(detail.name);
            // It takes room too.
            let caveat = self.caveat(None);
            profiles.iter_mut().for_each(|profile| add_caveat(profile, &caveat));
            if self.fits(profiles)? {
                return Ok(caveat);
            }
            profiles.iter_mut().for_each(|profile| _ = profile.meta.caveats.pop());
        }
        let [profile] = profiles else {
            // A comparison would take the error of estimates for a change.
            return Err(self.too_small(profiles, "the numbers that are compared"));
        };
        let caveat;
        (*profile, caveat) = self.thin(profile)?;
        Ok(caveat)
    }

    /// Keeps about as many call paths as fit.
    fn thin(&self, profile: &Profile) -> Result<Thinned> {
        let functions = Functions::new(profile, false);
        let thinning = Thinning::new(profile, &functions);
        let shares = Shares::new(profile, &functions);
        let attempt = |paths: usize| {
            let threads = thinning.keep(paths);
            let drift = shares.drift_of(&threads);
            (drift.own <= MOST_DRIFT).then(|| {
                let mut thinned = Profile::clone(profile);
                thinned.threads = threads;
                thinned.drop_unused();
                let counts = [thinned.sample_count(), profile.sample_count()];
                let caveat = self.caveat(Some((counts, drift)));
                add_caveat(&mut thinned, &caveat);
                (thinned, caveat)
            })
        };
        let fits = |(thinned, _): &Thinned| self.fits(std::slice::from_ref(thinned));

        let mut too_many = profile.sample_count();
        let mut doubling = (0..).map(|power| 1 << power).take_while(|&paths| paths < 2 * too_many);
        let promise = "each function's self share to half a point";
        let Some((mut paths, mut best)) = doubling.find_map(|paths| Some((paths, attempt(paths)?)))
        else {
            return Err(self.too_small(std::slice::from_ref(profile), promise));
        };
        if !fits(&best)? {
            return Err(self.too_small(&[best.0], promise));
        }
        // Each try writes the output, so a result within a twentieth will do.
        while too_many > paths + paths / 20 + 1 {
            let between = (paths * too_many).isqrt().max(paths + 1);
            match attempt(between) {
                Some(trial) if fits(&trial)? => (paths, best) = (between, trial),
                Some(_) => too_many = between,
                None => paths = between,
            }
        }
        Ok(best)
    }

    fn caveat(&self, thinned: Option<([usize; 2], Drift)>) -> String {
        let mut parts = Vec::new();
        if !self.lost.is_empty() {
            parts.push(format!("left out {}", self.lost.join(", ")));
        }
        if let Some(([kept, all], drift)) = thinned {
            let [own, total] =
                [drift.own, drift.total].map(|points| (points * 100.0).ceil() / 100.0);
            parts.push(format!(
                "{} stand for {}, so rare ones are missing or too heavy; over all threads, a function's \
                 self share is off by up to {own} points, and its total by up to {total}",
                count(kept, "call path"),
                count(all, "path"),
            ));
        }
        format!("shrunk to fit: {}", parts.join("; "))
    }

    fn too_small(&self, smallest: &[Profile], promise: &str) -> Error {
        match (self.size_of)(smallest, u64::MAX) {
            Ok(bytes) => Error::new(format!(
                "cannot fit {}: it takes {} to keep {promise}; allow more, or filter first, as with `-t threads`",
                self.budget,
                ByteSize(bytes)
            )),
            Err(error) => error,
        }
    }
}

fn add_caveat(profile: &mut Profile, text: &str) {
    profile.meta.caveats.push(Caveat::new(CaveatKind::Estimate, text));
}
