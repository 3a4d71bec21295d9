//! `tocsv`.

use anyhow::Result;
use avrolet::wire::read;

use super::example;
use super::tojson::Selection;
use crate::flat::Columns;
use crate::json::{Printer, Style};
use crate::limits::Limits;
use crate::tree::{Node, Tree, pick};

/// Prints records as CSV, with a column for each nested field
///
/// Times are in ISO 8601, decimals exact and bytes in hexadecimal. An array or map is JSON in one
/// cell. Text that a spreadsheet would run as a formula gets a ' before it.
#[derive(clap::Args)]
#[command(after_help = example(&["tocsv LOGS > all.csv"]))]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
}

impl Args {
    pub fn run(self, limits: Limits) -> Result<()> {
        let listing = self.selection.open(limits)?;
        let tree = Tree::new(listing.logs.schema.schema());
        let columns = Columns::new(&tree, false)?;
        let printer = Printer::new(&tree, Style { pretty: false, plain: true }, limits);
        let mut heading = Vec::new();
        for (index, column) in columns.list.iter().enumerate() {
            heading.extend((index > 0).then_some(b','));
            put_text(&mut heading, column.name.as_bytes());
        }
        heading.push(b'\n');
        let mut json = Vec::new();
        listing.print(heading, |datums, out| {
            let (start, mut commas) = (out.len(), 0);
            let row = columns.row(datums, &mut |column, node, input| {
                out.resize(out.len() + column - commas, b',');
                commas = column;
                match &tree[node] {
                    Node::Int(None) | Node::Long(None) => printer.print(node, input, out)?,
                    Node::String(_) => put_text(out, read::bytes(input)?),
                    Node::Enum(symbols) => {
                        put_text(out, pick(&symbols.list, input)?.name.as_bytes())
                    }
                    nested => {
                        json.clear();
                        printer.print(node, input, &mut json)?;
                        match (nested, &json[..]) {
                            (Node::Record(_) | Node::Array(_) | Node::Map(_), _) => {
                                put_text(out, &json)
                            }
                            // Times, hexadecimal and the like, which need no escapes.
                            (_, [b'"', text @ .., b'"']) if !text.is_empty() => out.extend(text),
                            (_, number) => out.extend(number),
                        }
                    }
                }
                Ok(())
            });
            row.inspect_err(|_| out.truncate(start)).map_err(Printer::explain)?;
            out.resize(out.len() + columns.list.len().saturating_sub(commas + 1), b',');
            // Readers pass over a line that is blank.
            out.extend_from_slice(if out.len() == start { b"\"\"\n" } else { b"\n" });
            Ok(())
        })
    }
}

/// An empty text is quoted, to tell it from null. So is one with any character that some
/// spreadsheet takes for the end of a cell.
fn put_text(out: &mut Vec<u8>, text: &[u8]) {
    let formula = matches!(text.trim_ascii_start(), [b'=' | b'+' | b'-' | b'@', ..])
        || matches!(text, [b'\t' | b'\r', ..]);
    let quoted = text.is_empty() || text.iter().any(|byte| b",;\t\"\r\n".contains(byte));
    out.extend(quoted.then_some(b'"'));
    out.extend(formula.then_some(b'\''));
    for piece in text.split_inclusive(|&byte| byte == b'"') {
        out.extend_from_slice(piece);
        out.extend(piece.last().filter(|&&byte| byte == b'"'));
    }
    out.extend(quoted.then_some(b'"'));
}
