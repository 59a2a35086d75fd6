//! The report's tables and columns, as its JSON Schema gives them. So a table has its columns and
//! their types even when it is empty, and a new section needs nothing here.

use gpuprof_terms::order::Order;

use serde_json::Value;

use super::table::Column;

const SCHEMA: &str = include_str!("../../../../docs/report.schema.json");

/// The table with one row, for all that is in no list.
pub const ROOT: usize = 0;

/// Where a value of the report goes. Columns are those of the innermost list's table.
pub enum Node {
    Cell(usize),
    /// A grid or a block.
    Axes(Vec<Node>),
    Object(Vec<(String, Node)>),
    List {
        table: usize,
        item: Box<Node>,
    },
    /// Its keys go to the table's first column.
    Map {
        table: usize,
        value: Box<Node>,
    },
}

pub struct Plan {
    pub name: String,
    /// The table of the list that holds this one.
    pub parent: usize,
    pub columns: Vec<(String, Column)>,
}

pub fn of_report() -> serde_json::Result<(Node, Vec<Plan>)> {
    let schema: Value = serde_json::from_str(SCHEMA)?;
    let mut layout = Layout {
        root: &schema,
        plans: Vec::new(),
    };
    layout.table("report".into(), ROOT);
    Ok((layout.node(&schema, ROOT, ""), layout.plans))
}

struct Layout<'a> {
    root: &'a Value,
    plans: Vec<Plan>,
}

impl Layout<'_> {
    fn table(&mut self, name: String, parent: usize) -> usize {
        self.plans.push(Plan {
            name,
            parent,
            columns: Vec::new(),
        });
        self.plans.len() - 1
    }

    fn inner_table(&mut self, parent: usize, path: &str) -> usize {
        let outer = if parent == ROOT {
            ""
        } else {
            &self.plans[parent].name
        };
        self.table(joined(outer, path), parent)
    }

    fn cell(&mut self, table: usize, path: &str, column: Column) -> Node {
        let columns = &mut self.plans[table].columns;
        columns.push((if path.is_empty() { "value" } else { path }.into(), column));
        Node::Cell(columns.len() - 1)
    }

    fn node(&mut self, schema: &Value, table: usize, path: &str) -> Node {
        match schema["$ref"].as_str() {
            Some("#/$defs/Stack") => return self.cell(table, &joined(path, "id"), Column::Number),
            Some(target) => {
                let target = self.root.pointer(&target[1..]).unwrap_or(&Value::Null);
                return self.node(target, table, path);
            }
            None => {}
        }
        // Where null is allowed too, it is the second choice.
        if let Some(first) = schema["anyOf"].get(0) {
            return self.node(first, table, path);
        }
        match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
            Some("integer") => self.cell(table, path, Column::Number),
            Some("number") => self.cell(table, path, Column::Fraction),
            Some("boolean") => self.cell(table, path, Column::Flag),
            Some("array") if schema["minItems"] == 3 && schema["maxItems"] == 3 => {
                let axis = |axis| self.node(&schema["items"], table, &joined(path, axis));
                Node::Axes(["x", "y", "z"].map(axis).into())
            }
            Some("array") => {
                let table = self.inner_table(table, path);
                let item = self.node(&schema["items"], table, "").into();
                Node::List { table, item }
            }
            Some("object") if schema["properties"].is_null() => {
                let table = self.inner_table(table, path);
                self.cell(table, "key", Column::Text);
                let value = self.node(&schema["additionalProperties"], table, "").into();
                Node::Map { table, value }
            }
            Some("object") => {
                let mut fields: Vec<_> = schema["properties"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .collect();
                // Only this list has the fields in the order of the JSON.
                let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
                fields.order_by_key(|(name, _)| required.iter().position(|field| field == *name));
                let field = |(name, own): (&String, _)| {
                    (name.clone(), self.node(own, table, &joined(path, name)))
                };
                Node::Object(fields.into_iter().map(field).collect())
            }
            _ => self.cell(table, path, Column::Text),
        }
    }
}

fn joined(outer: &str, name: &str) -> String {
    let joint = if outer.is_empty() || name.is_empty() {
        ""
    } else {
        "_"
    };
    format!("{outer}{joint}{name}")
}
