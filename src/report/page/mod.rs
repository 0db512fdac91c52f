//! A format-independent report of headings, tables and plots, rendered as terminal text, Markdown or one offline HTML
//! page.
//!
//! Every string in a page is unescaped: each renderer escapes it for its own format.

mod axis;
mod bar;
mod heat_map;
mod html;
mod interface;
mod markdown;
mod plot;
mod text;

pub use bar::{Bar, DivergingBar};
pub use heat_map::{HeatAxis, HeatCell, HeatMap};
pub use interface::Interface;
pub use plot::{Layer, Plot, Scale};

use super::Grid;
use crate::narrate::Line;

#[derive(Clone, Debug, Default)]
pub struct Page {
    pub title: String,
    /// Short items shown beside the title: "100,000 fights", "seed 7".
    pub metadata: Vec<String>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub enum Block {
    Heading(String),
    Subheading(String),
    /// The main result in a sentence, displayed prominently.
    Summary(String),
    Paragraph(String),
    /// A paragraph that terminal text indents and wraps.
    WrappedParagraph(String),
    /// Secondary text.
    Note(String),
    List(Vec<String>),
    /// Preformatted text, such as a map or a narration.
    Verbatim(String),
    /// (description, command line) pairs.
    Commands(Vec<(String, String)>),
    /// (description, trial number) pairs, as buttons that the workbench handles. In HTML only.
    TrialButtons(Vec<(String, u64)>),
    Narration(Vec<Line>),
    Table(Table),
    /// HTML renders the plot with the table collapsed below it. The other formats render only the table.
    Chart(Plot, Table),
    /// Small plots side by side, in HTML only.
    Plots(Vec<Plot>),
    HeatMap(HeatMap),
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub title: String,
    /// Whether the column is right-aligned and never wraps.
    pub is_numeric: bool,
}

#[derive(Clone, Debug)]
pub enum Cell {
    Text(String),
    Bar(Bar),
    DivergingBar(DivergingBar),
}

impl Page {
    pub fn new(title: impl Into<String>, metadata: impl IntoIterator<Item = String>) -> Self {
        Self { title: title.into(), metadata: metadata.into_iter().collect(), blocks: Vec::new() }
    }

    pub fn add_block(&mut self, block: Block) {
        self.blocks.push(block);
    }

    pub fn add_heading(&mut self, text: impl Into<String>) {
        self.add_block(Block::Heading(text.into()));
    }
}

impl Table {
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: columns.into_iter().collect(), rows: Vec::new() }
    }

    pub fn add_row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push(cells.into_iter().collect());
    }

    fn has_titles(&self) -> bool {
        self.columns.iter().any(|column| !column.title.is_empty())
    }

    /// Converts the table to a text grid, rendering bars as block characters.
    fn to_grid(&self) -> Grid {
        let titles = self.columns.iter().map(|column| &column.title).filter(|_| self.has_titles());
        let mut grid = Grid::new(titles)
            .with_right_alignment((0..self.columns.len()).filter(|&index| self.columns[index].is_numeric));
        self.rows.iter().for_each(|cells| grid.add_row(cells.iter().map(Cell::render_text)));
        grid
    }
}

impl Column {
    pub fn new_text(title: impl Into<String>) -> Self {
        Self { title: title.into(), is_numeric: false }
    }

    pub fn new_numeric(title: impl Into<String>) -> Self {
        Self { title: title.into(), is_numeric: true }
    }
}

impl Cell {
    fn render_text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Bar(bar) => bar.render_text(),
            Self::DivergingBar(bar) => bar.render_text(),
        }
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Bar> for Cell {
    fn from(bar: Bar) -> Self {
        Self::Bar(bar)
    }
}
