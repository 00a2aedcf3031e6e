//! Jobs on tables that are directories of files.

use super::plan::{Job, Plan, Planner, Shape, Step};
use crate::catalog::objects::Stored;
use crate::simulation::settings::chance;
use crate::testing::reader::{Row, lines};

impl Planner<'_> {
    pub(super) fn plain(&mut self, job: Job, table: &str) -> Option<Plan> {
        match job {
            Job::AddPartition => return self.add_partition(table),
            Job::DropPartition => return self.drop_partition(table),
            Job::MovePartition => return self.move_partition(table),
            _ => {}
        }
        let directory = &self.some_directory(table)?;
        let files = self.site.bucket.files(directory);
        let key = |path: &String| format!("{directory}/{path}");
        let mut deletes: Vec<_> = files.keys().map(key).map(Step::Delete).collect();
        self.rng.shuffle(&mut deletes);
        let steps = match job {
            Job::Append => (0..self.rng.usize(1..4)).map(|_| self.put_row(directory)).collect(),
            Job::Delete => vec![deletes.pop()?],
            // Hive names its files by their task, so an overwrite may reuse a name.
            Job::Overwrite => match (self.rng.u8(..3), files.keys().next()) {
                (0, Some(path)) => vec![Step::Put(key(path), (self.new_row() + "\n").into())],
                (1, _) => [self.put_row(directory)].into_iter().chain(deletes).collect(),
                _ => deletes.into_iter().chain([self.put_row(directory)]).collect(),
            },
            Job::Compact => {
                let parts: Vec<_> = files.iter().skip(self.rng.usize(..=files.len() / 2)).collect();
                let merged: Vec<u8> = parts.iter().flat_map(|(_, bytes)| bytes.to_vec()).collect();
                let (rows, put) =
                    (lines(&merged).map(Row::from).collect(), Step::Put(self.file_in(directory), merged.into()));
                let steps = [put].into_iter().chain(parts.iter().map(|(path, _)| Step::Delete(key(path))));
                return self.moving(rows, Plan::new(&[table], steps)).filter(|_| !parts.is_empty());
            }
            Job::MoveFile => {
                let (path, bytes) = self.rng.choice(&files)?;
                let other = self.other_plain_table()?;
                let target = self.some_directory(&other).filter(|target| target != directory)?;
                let put = Step::Put(format!("{target}/{path}"), bytes.clone());
                let plan = Plan::new(&[table, &other], [put, Step::Delete(key(path))]);
                return self.moving(lines(bytes).map(Row::from).collect(), plan);
            }
            _ => return None,
        };
        Some(Plan::new(&[table], steps))
    }

    /// It may be the same one, whose file then goes to another partition.
    fn other_plain_table(&mut self) -> Option<String> {
        let is_plain = |name: &&String| matches!(self.shape(name), Shape::Plain | Shape::Partitioned);
        let all: Vec<_> =
            self.tables.keys().filter(is_plain).filter(|name| !self.busy.contains(*name)).cloned().collect();
        self.rng.choice(all)
    }

    /// Some lie outside their table's directory, and some have a file that will not stand still.
    fn add_partition(&mut self, table: &str) -> Option<Plan> {
        let name = (self.shape(table) == Shape::Partitioned).then(|| format!("p={}", self.number()))?;
        let parent =
            if chance(self.rng, 25) { format!("{}/external/landing", self.site.root()) } else { self.location(table) };
        let directory = format!("{parent}/{name}");
        let (file, row) = (self.file_in(&directory), self.new_row() + "\n");
        let heat = self.rng.bool().then(|| Step::Heat(file.clone(), self.rng.u32(1..7)));
        let steps =
            heat.into_iter().chain([Step::Put(file, row.into()), Step::AddPartition(table.into(), name, directory)]);
        Some(Plan::new(&[table], steps))
    }

    /// It gets another name or another table, and either keeps its directory or has its files copied.
    fn move_partition(&mut self, table: &str) -> Option<Plan> {
        let (name, partition) = self.rng.choice(self.tables[table].partitions.clone())?;
        let other = self.other_plain_table().filter(|other| self.shape(other) == Shape::Partitioned)?;
        let (from, new_name) = (partition.location()?, format!("p={}", self.number()));
        let (files, is_copied) = (self.site.bucket.files(from), other != table || self.rng.bool());
        let to = if is_copied { format!("{}/{new_name}", self.location(&other)) } else { from.to_owned() };
        let copied = || files.iter().filter(|_| is_copied);
        let puts = copied().map(|(path, bytes)| Step::Put(format!("{to}/{path}"), bytes.clone()));
        let swap = [Step::AddPartition(other.clone(), new_name, to.clone()), Step::DropPartition(table.into(), name)];
        let steps = puts.chain(swap).chain(copied().map(|(path, _)| Step::Delete(format!("{from}/{path}"))));
        let rows = files.values().flat_map(|bytes| lines(bytes)).map(Row::from).collect();
        self.moving(rows, Plan::new(&[table, &other], steps))
    }

    pub(super) fn drop_partition(&mut self, table: &str) -> Option<Plan> {
        let (name, partition) = self.rng.choice(&self.tables[table].partitions)?;
        let files = self.keys(partition.location()?).into_iter().map(Step::Delete);
        Some(Plan::new(&[table], [Step::DropPartition(table.into(), name.clone())].into_iter().chain(files)))
    }
}
