//! What a pipeline must ask for, so that its waves are as the shader sees them.

use ash::vk::PipelineShaderStageCreateFlags as Flags;
use std::ops::RangeInclusive;

/// The waves of a device.
#[derive(Clone)]
pub(super) struct Waves {
    pub lanes: RangeInclusive<u32>,
    /// Whether a pipeline can leave the size to the driver, and have the shader told of it.
    pub can_vary: bool,
    /// Whether it can demand waves in which every lane is used.
    pub can_fill: bool,
    /// If it can demand a size: the most waves of a group then.
    pub most_of_one_size: Option<u32>,
}

/// What a pipeline asks for.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(Debug))]
pub(super) struct Request {
    pub flags: Flags,
    pub lanes: Option<u32>,
}

impl Waves {
    /// For a shader with wave operations and this `[WaveSize]`, or else what it needs.
    ///
    /// Unasked, a driver may report one size and run another, as Intel's do.
    pub fn request(&self, group: [u32; 3], size: Option<u32>) -> Result<Request, String> {
        let (fewest, most) = (*self.lanes.start(), *self.lanes.end());
        let full = |lanes: u32| match self.can_fill && group[0].is_multiple_of(lanes) {
            true => Flags::REQUIRE_FULL_SUBGROUPS,
            false => Flags::empty(),
        };
        let threads = group.into_iter().fold(1, u32::saturating_mul);
        match (size, self.most_of_one_size) {
            (Some(size), _) if !self.lanes.contains(&size) || !size.is_power_of_two() => {
                Err(format!("waves of {size} lanes, where it has {fewest} to {most}"))
            }
            _ if fewest == most => Ok(Request { flags: full(most), lanes: None }),
            (None, _) if self.can_vary => {
                Ok(Request { flags: Flags::ALLOW_VARYING_SUBGROUP_SIZE | full(most), lanes: None })
            }
            (Some(size), Some(waves)) if threads.div_ceil(size) > waves => {
                Err(format!("{} waves in a group, where it allows {waves}", threads.div_ceil(size)))
            }
            (Some(size), Some(_)) => Ok(Request { flags: full(size), lanes: Some(size) }),
            (None, _) => Ok(Request { flags: full(most), lanes: None }),
            (Some(_), None) => Err("the Vulkan feature subgroupSizeControl for `WaveSize`".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTEL: Waves =
        Waves { lanes: 8..=32, can_vary: true, can_fill: true, most_of_one_size: Some(64) };
    const FULL: Flags = Flags::REQUIRE_FULL_SUBGROUPS;

    #[test]
    fn a_driver_that_picks_the_size_must_tell_it() {
        let varying = Flags::ALLOW_VARYING_SUBGROUP_SIZE;
        assert_eq!(
            INTEL.request([64, 1, 1], None),
            Ok(Request { flags: varying | FULL, lanes: None })
        );
        assert_eq!(INTEL.request([8, 8, 1], None), Ok(Request { flags: varying, lanes: None }));
    }

    #[test]
    fn a_wave_size_is_honoured_or_refused() {
        assert_eq!(
            INTEL.request([64, 1, 1], Some(16)),
            Ok(Request { flags: FULL, lanes: Some(16) })
        );
        let refusal = |waves: Waves, x, size| waves.request([x, 1, 1], Some(size)).unwrap_err();
        assert_eq!(refusal(INTEL, 64, 64), "waves of 64 lanes, where it has 8 to 32");
        assert_eq!(refusal(INTEL, 1024, 8), "128 waves in a group, where it allows 64");
        assert!(
            refusal(Waves { most_of_one_size: None, ..INTEL }, 64, 16)
                .contains("subgroupSizeControl")
        );
        let fixed =
            Waves { lanes: 32..=32, can_vary: false, can_fill: false, most_of_one_size: None };
        assert_eq!(fixed.request([64, 1, 1], Some(32)), Ok(Request::default()));
    }
}
