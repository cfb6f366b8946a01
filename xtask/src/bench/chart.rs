//! The chart of one hook call beside the peers', as SVG.

use std::fmt;

use super::report::duration;

const LEFT: f64 = 200.0;
const PIXELS_A_DECADE: f64 = 96.0;
const DECADES: [&str; 6] = ["0.1 ms", "1 ms", "10 ms", "100 ms", "1 s", "10 s"];
const SHORTEST_SECONDS: f64 = 1e-4;
const ROW_PIXELS: usize = 31;
/// It has a background of its own, since a page's theme may differ from the system's.
const STYLE: &str = "svg{font:14px system-ui,sans-serif;--paper:#fff;--ink:#1f2328;--peer:#8c959f;--own:#0969da}\
    @media(prefers-color-scheme:dark){svg{--paper:#0d1117;--ink:#e6edf3;--peer:#6e7681;--own:#58a6ff}}\
    text{fill:var(--ink,#1f2328)}line{stroke:var(--peer,#8c959f);opacity:.4}.paper{fill:var(--paper,#fff)}\
    .peer{fill:var(--peer,#8c959f)}.own{fill:var(--own,#0969da)}.small{font-size:12px}";

/// This run's times, in seconds.
pub(super) struct Latencies {
    pub(super) floor: f64,
    pub(super) own: Vec<(String, f64)>,
    pub(super) peers: Vec<(String, f64)>,
}

impl fmt::Display for Latencies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bars = vec![("the floor, in C", self.floor, "peer")];
        for (times, class) in [(&self.own, "own"), (&self.peers, "peer")] {
            bars.extend(times.iter().map(|(name, seconds)| (name.as_str(), *seconds, class)));
        }
        bars.sort_by(|a, b| a.1.total_cmp(&b.1));

        let title = "One hook call (log scale; shorter is faster)";
        let bottom = 51 + bars.len() * ROW_PIXELS;
        let size = format!(r#"width="740" height="{}""#, bottom + 32);
        writeln!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 740 {}">"#, bottom + 32)?;
        writeln!(f, "<title>{title}</title>\n<style>{STYLE}</style>")?;
        writeln!(f, r#"<rect class="paper" {size} rx="6"/>"#)?;
        writeln!(f, r#"<text x="20" y="28" font-weight="600">{title}</text>"#)?;
        for (decade, label) in (0..).zip(DECADES) {
            let x = LEFT + f64::from(decade) * PIXELS_A_DECADE;
            writeln!(f, r#"<line x1="{x}" x2="{x}" y1="46" y2="{bottom}"/>"#)?;
            writeln!(f, r#"<text class="small" x="{x}" y="{}" text-anchor="middle">{label}</text>"#, bottom + 16)?;
        }
        for ((name, seconds, class), top) in bars.into_iter().zip((54..).step_by(ROW_PIXELS)) {
            let (width, baseline) = ((seconds / SHORTEST_SECONDS).max(1.0).log10() * PIXELS_A_DECADE, top + 15);
            writeln!(f, r#"<text x="{}" y="{baseline}" text-anchor="end">{name}</text>"#, LEFT - 10.0)?;
            writeln!(f, r#"<rect class="{class}" x="{LEFT}" y="{top}" width="{width:.0}" height="20"/>"#)?;
            writeln!(f, r#"<text x="{:.0}" y="{baseline}">{}</text>"#, LEFT + width + 8.0, duration(seconds))?;
        }
        writeln!(f, "</svg>")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chart_has_a_bar_for_each_measured_time_and_no_other() {
        let [own, peers] = [("hooktrail", 0.01), ("a peer", 1.0)].map(|(name, time)| vec![(name.into(), time)]);
        let chart = Latencies { floor: 0.001, own, peers }.to_string();
        let bars = chart.lines().filter_map(|line| line.strip_suffix(r#"" height="20"/>"#)?.rsplit('"').next());
        assert_eq!(Vec::from_iter(bars), ["96", "192", "384"]);
    }
}
