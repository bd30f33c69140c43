/// What an import guessed or dropped: each kind once, with all that it applies to.
#[derive(Default)]
pub struct Notes(Vec<(&'static str, Vec<String>)>);

impl Notes {
    pub fn add(&mut self, kind: &'static str, subject: impl Into<String>) {
        match self.0.iter_mut().find(|(known, _)| *known == kind) {
            Some((_, subjects)) => subjects.push(subject.into()),
            None => self.0.push((kind, vec![subject.into()])),
        }
    }

    pub fn sentences(self) -> Vec<String> {
        let sentence = |(kind, mut subjects): (&str, Vec<String>)| {
            subjects.dedup();
            format!("{kind}: {}", subjects.join(", ")).replace(char::is_control, " ")
        };
        self.0.into_iter().map(sentence).collect()
    }
}
