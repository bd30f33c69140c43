//! Seeded damage to the samples. Whatever comes in, a refusal or a sound plan comes out.

use fastrand::Rng;
use orca_dag_plan::write;

use super::*;

const ROUNDS: u64 = 1_500;
const DEBRIS: &[&str] = &[
    "\n",
    "\n\n",
    " ",
    "\t",
    "\"",
    "'",
    "[",
    "]",
    "{",
    "}",
    "(",
    ")",
    "|",
    "&",
    ";",
    ":",
    ": ",
    " #",
    ",",
    "-",
    ".",
    "\\",
    "*",
    "`",
    "```",
    "~",
    "%%",
    "@{",
    "-->",
    "-.",
    "<",
    "<!--",
    "end\n",
    "subgraph a\n",
    "T001",
    "T002-T008",
    "[P]",
    "[x]",
    "→",
    "报",
    "🚀",
    "\u{a0}",
    "\u{85}",
    "\u{2028}",
    "\u{feff}",
    "\u{1b}",
    "\\u0000",
    "\\r",
    "\\n",
    "null",
    "true",
    "1",
    "2",
    "r-2",
    "#0;",
    "#13;",
    " after T005",
];

fn damaged(sample: &str, rng: &mut Rng) -> String {
    let mut text: Vec<_> = sample.chars().collect();
    for _ in 0..rng.usize(1..5) {
        let at = rng.usize(..text.len());
        let end = (at + rng.usize(..40)).min(text.len() - 1);
        let debris = DEBRIS[rng.usize(..DEBRIS.len())].chars();
        match rng.u8(..6) {
            0 => drop(text.drain(at..end)),
            1 => {
                let (copy, to) = (text[at..end].to_vec(), rng.usize(..text.len()));
                text.splice(to..to, copy);
            }
            // Rewiring an id makes loops and loose ends while the syntax stays whole.
            2 | 3 => text[at..end]
                .iter_mut()
                .filter(|c| c.is_ascii_digit())
                .for_each(|c| *c = rng.char('1'..='5')),
            _ => drop(text.splice(at..at, debris)),
        }
    }
    text.into_iter().collect()
}

#[test]
fn every_import_is_a_plan_that_reads_back_the_same() {
    for sample in SAMPLES {
        let mut imported = 0;
        for seed in 0..ROUNDS {
            let mut rng = Rng::with_seed(seed);
            let text = damaged(sample, &mut rng);
            let selection =
                Selection { tag: None, group: rng.u8(..4) == 0, unfinished: rng.u8(..4) == 0 };
            let Ok(checked) = select(&text, selection) else { continue };
            imported += 1;
            let written = write(checked.plan());
            let again = parse(written.as_bytes())
                .unwrap_or_else(|problems| panic!("seed {seed}: {problems}\n{written}"));
            assert_eq!(again.plan(), checked.plan(), "seed {seed}:\n{written}");
        }
        assert!(imported > ROUNDS / 10, "only {imported} files got as far as a plan");
    }
}

/// Work that grew with the square of these would not end.
#[test]
fn long_runs_of_one_thing_are_read_to_their_end() {
    let mut refused = 0;
    for start in [
        "graph TD\na",
        "graph TD\na[",
        "- [ ] T1 ",
        "- [ ] T1 a\n\n",
        "{\"title\":\"status\",\"id\":",
    ] {
        for piece in [
            "[",
            "(",
            "-",
            "<",
            "#",
            "T",
            "T1 ",
            "T1-",
            "[P]",
            "\nsubgraph a",
            "\n- [ ] T1",
            "&a",
            "\n",
        ] {
            refused +=
                usize::from(parse(format!("{start}{}", piece.repeat(30_000)).as_bytes()).is_err());
        }
    }
    assert!(refused > 0);
}
