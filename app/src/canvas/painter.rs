//! Keeps the `<svg>` in step with the Run, touching only what looks different.

use std::collections::VecDeque;

use model::{Run, Status, Timestamp};
use web_sys::Element;

use super::emphasis::Emphasis;
use crate::{
    browser::{self, children, part, set_attribute, set_flag, set_style},
    sketch::{self, Detail, Elements, Figure, Look, Point, Rect, edge_path, edges_from},
};

/// With more nodes than this near the view, all are blocks, whatever the zoom.
const MOST_IN_DETAIL: usize = 450;
/// The scribble and the dashes come round again after this many beats.
const BEATS: usize = 50;

pub struct Painter {
    svg: Element,
    drawn: Vec<Drawn>,
    /// Nodes that may look different by now.
    stale: VecDeque<usize>,
    emphasis: Emphasis,
    /// The node that Tab stops at.
    cursor: usize,
    edge_width: u32,
    beat: usize,
}

struct Drawn {
    node: Element,
    /// All the edges that leave it.
    edges: Element,
    look: Look,
    lit: bool,
    detail: Detail,
    queued: bool,
    /// It and its edges are not yet where the figure has them.
    misplaced: bool,
}

impl Painter {
    /// Takes over what [`sketch::graph`] drew from the same `run`, `detail` and `now`.
    pub fn adopt(
        svg: Element,
        run: &Run,
        detail: impl Fn(usize) -> Detail,
        now: Timestamp,
    ) -> Self {
        let elements = children(&part(&svg, ".nodes")).zip(children(&part(&svg, ".edges")));
        let drawn = elements.enumerate().map(|(index, pair)| {
            Drawn::new(pair, Look::of(run, index, detail(index), now), detail(index))
        });
        Self {
            drawn: drawn.collect(),
            svg,
            stale: VecDeque::new(),
            emphasis: Emphasis::default(),
            cursor: 0,
            edge_width: 0,
            beat: 0,
        }
    }

    /// Goes over from `before` to `figure`. Tasks that stay keep their elements, and so the focus;
    /// the drawing itself is left to [`Painter::catch_up`], as all at once it could stall the page.
    pub fn refigure(&mut self, run: &Run, before: &Figure, figure: &Figure, now: Timestamp) {
        let cursor = before.ids.get(self.cursor).and_then(|id| figure.find(id));
        let mut kept = 0;
        let mut ids = before.ids.iter();
        self.drawn.retain(|drawn| {
            // A Run only appends and removes, so the tasks that stay come first and in order.
            let stays = ids.next() == figure.ids.get(kept);
            kept += usize::from(stays);
            if !stays {
                drawn.node.remove();
                drawn.edges.remove();
            }
            stays
        });

        let mut added = Elements::default();
        let looks: Vec<_> =
            (kept..figure.ids.len()).map(|node| Look::of(run, node, Detail::Block, now)).collect();
        (kept..).zip(&looks).for_each(|(node, look)| added.push(run, node, look, "", ""));
        let append = |group, markup: &str| {
            let group = part(&self.svg, group);
            let _ = group.insert_adjacent_html("beforeend", markup);
            children(&group).skip(kept)
        };
        let elements = append(".nodes", &added.nodes).zip(append(".edges", &added.edges));
        self.drawn
            .extend(elements.zip(looks).map(|(pair, look)| Drawn::new(pair, look, Detail::Block)));

        for (node, drawn) in self.drawn.iter_mut().enumerate() {
            drawn.queued = true;
            drawn.misplaced |= node >= kept || !figure.places_like(before, node);
        }
        self.stale = (kept..figure.ids.len()).chain(0..kept).collect();
        self.cursor = cursor.unwrap_or_default();
        self.set_cursor(self.cursor);
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    pub fn set_cursor(&mut self, node: usize) {
        if let (Some(old), Some(new)) = (self.drawn.get(self.cursor), self.drawn.get(node)) {
            set_attribute(&old.node, "tabindex", "-1");
            set_attribute(&new.node, "tabindex", "0");
            self.cursor = node;
        }
    }

    pub fn focus_cursor(&self) {
        if let Some(drawn) = self.drawn.get(self.cursor) {
            browser::focus(&drawn.node);
        }
    }

    pub fn mark_stale(&mut self, node: usize) {
        if !std::mem::replace(&mut self.drawn[node].queued, true) {
            self.stale.push_back(node);
        }
    }

    /// Marks every node that shows more than its status.
    pub fn mark_captions_stale(&mut self) {
        for node in 0..self.drawn.len() {
            if self.drawn[node].detail != Detail::Block {
                self.mark_stale(node);
            }
        }
    }

    /// Gives the nodes in `near` the detail that suits `scale`, and makes blocks of the rest.
    pub fn set_detail(&mut self, figure: &Figure, near: Rect, scale: f64) {
        let is_near = |node: usize| figure.node_box(node).touches(near);
        let crowded = figure.nodes().filter(|&node| is_near(node)).count() > MOST_IN_DETAIL;
        let detail = if crowded { Detail::Block } else { Detail::at(scale) };
        for node in figure.nodes() {
            let wanted = if is_near(node) { detail } else { Detail::Block };
            if std::mem::replace(&mut self.drawn[node].detail, wanted) != wanted {
                self.mark_stale(node);
            }
        }
        if let Some(sheet) = self.svg.parent_element() {
            set_attribute(&sheet, "data-detail", detail.as_str());
        }
        let width = sketch::edge_width(scale);
        if std::mem::replace(&mut self.edge_width, width) != width {
            set_attribute(&part(&self.svg, ".wires"), "stroke-width", &width.to_string());
        }
    }

    pub fn emphasise(&mut self, figure: &Figure, emphasis: Emphasis) {
        set_flag(&self.svg, "data-dim", emphasis.dims_the_rest());
        self.emphasis = emphasis;
        for node in figure.nodes() {
            let Drawn { look, lit, .. } = &self.drawn[node];
            let wanted = (self.emphasis.is_selected(node), self.emphasis.is_lit(node, look.status));
            if wanted != (look.selected, *lit) {
                self.mark_stale(node);
            }
        }
        self.trace_emphasis(figure);
    }

    fn trace_emphasis(&self, figure: &Figure) {
        let Emphasis { lineage, critical, .. } = &self.emphasis;
        for (group, edges) in [(".lineage", lineage), (".critical", critical)] {
            let mut markup = String::new();
            for &edge in edges {
                markup.extend([r#"<path d=""#, &edge_path(figure, edge), r#""/>"#]);
            }
            part(&self.svg, group).set_inner_html(&markup);
        }
    }

    /// Follows `moved` nodes to their centres, with the edges that they touch.
    pub fn follow(&self, figure: &Figure, moved: &[usize]) {
        let mut rerouted = vec![false; self.drawn.len()];
        for &node in moved {
            self.drawn[node].place(figure.ids[node].as_str(), figure.centres[node]);
            rerouted[node] = true;
            figure.incoming[node].iter().for_each(|&edge| rerouted[figure.edges[edge].0] = true);
        }
        for node in figure.nodes().filter(|&node| rerouted[node]) {
            set_attribute(&self.drawn[node].edges, "d", &edges_from(figure, node));
        }
        self.trace_emphasis(figure);
    }

    /// Repaints stale nodes for up to `budget` milliseconds, and says whether any are left.
    pub fn catch_up(&mut self, run: &Run, figure: &Figure, now: Timestamp, budget: f64) -> bool {
        let deadline = browser::elapsed() + budget;
        while let Some(node) = self.stale.pop_front() {
            let (drawn, id) = (&mut self.drawn[node], figure.ids[node].as_str());
            drawn.queued = false;
            let Some(task) = run.find(id) else { continue };
            let selected = self.emphasis.is_selected(node);
            let look = Look { selected, ..Look::of(run, task, drawn.detail, now) };
            let lit = self.emphasis.is_lit(node, look.status);
            if std::mem::replace(&mut drawn.lit, lit) != lit {
                set_flag(&drawn.node, "data-lit", lit);
            }
            if look != drawn.look {
                drawn.repaint(look, id, figure.centres[node]);
            } else if drawn.misplaced {
                drawn.place(id, figure.centres[node]);
            } else {
                continue;
            }
            if std::mem::take(&mut drawn.misplaced) {
                set_attribute(&drawn.edges, "d", &edges_from(figure, node));
            }
            if browser::elapsed() > deadline {
                break;
            }
        }
        !self.stale.is_empty()
    }

    /// Moves the scribbles and the dashes on by one drawing, as in stop motion.
    pub fn beat(&mut self, running: impl Iterator<Item = usize>) {
        self.beat += 1;
        for node in running.filter(|&node| self.drawn[node].detail != Detail::Block) {
            let beat = ((self.beat + node * 7) % BEATS).to_string();
            set_style(&self.drawn[node].node, "--beat", &beat);
            set_style(&self.drawn[node].edges, "--beat", &beat);
        }
    }
}

impl Drawn {
    fn new((node, edges): (Element, Element), look: Look, detail: Detail) -> Self {
        Self { node, edges, look, lit: false, detail, queued: false, misplaced: false }
    }

    fn place(&self, id: &str, centre: Point) {
        let (x, y) = centre.into();
        match self.node.first_element_child().filter(|card| card.has_attribute("transform")) {
            Some(card) => set_attribute(&card, "transform", &format!("translate({x} {y})")),
            None => self.node.set_inner_html(&self.look.markup(id, centre)),
        }
    }

    fn repaint(&mut self, look: Look, id: &str, centre: Point) {
        if look.status != self.look.status {
            set_attribute(&self.node, "data-status", look.status.as_str());
            let traced = look.status == Status::Completed && self.detail != Detail::Block;
            let class = if traced { "completed tracing" } else { look.status.as_str() };
            set_attribute(&self.edges, "class", class);
        }
        if look.selected != self.look.selected {
            set_attribute(
                &self.node,
                "aria-selected",
                if look.selected { "true" } else { "false" },
            );
        }
        self.node.set_inner_html(&look.markup(id, centre));
        self.look = look;
    }
}
