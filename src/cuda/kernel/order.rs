//! Orders a program's operations so that few values are alive at once.

use crate::program::{Node, Operator, Program};

/// One thing that a thread does.
#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    Compute(Node),
    /// Hands the network the feature with this number.
    Feature(usize),
    Network,
    /// Stores the result with this number.
    Result(usize),
}

impl Task {
    /// The values that it needs.
    pub fn operands(self, program: &Program) -> &[Node] {
        match self {
            Task::Compute(node) => program.operations[node].operands(),
            Task::Feature(index) => &program.features[index..=index],
            Task::Network => &[],
            Task::Result(index) => &program.results[index..=index],
        }
    }
}

/// Whether a value can be had at any time without being computed, and so is no task.
pub fn is_given(program: &Program, node: Node) -> bool {
    program.operations[node].operands().is_empty()
}

/// The tasks in the recorded order, which keeps each bin's work together, except that a
/// task that is the last to use a value runs as soon as it can.
pub fn tasks(program: &Program) -> Vec<Task> {
    let computed = |nodes: std::ops::Range<Node>| {
        nodes.filter(|&node| !is_given(program, node)).map(Task::Compute)
    };
    let recorded: Vec<_> = computed(0..program.before_network)
        .chain((0..program.features.len()).map(Task::Feature))
        .chain([Task::Network])
        .chain(computed(program.before_network..program.operations.len()))
        .chain((0..program.results.len()).map(Task::Result))
        .collect();
    let mut sorter = Sorter {
        program,
        recorded: &recorded,
        maker: vec![None; program.operations.len()],
        users: vec![Vec::new(); program.operations.len()],
        done: vec![false; recorded.len()],
        sorted: Vec::new(),
    };
    let network = recorded.iter().position(|&task| task == Task::Network);
    for (node, operation) in program.operations.iter().enumerate() {
        if matches!(operation.operator, Operator::Predicted(_)) {
            sorter.maker[node] = network;
        }
    }
    for (index, &task) in recorded.iter().enumerate() {
        task.operands(program).iter().for_each(|&node| sorter.users[node].push(index));
        if let Task::Compute(node) = task {
            sorter.maker[node] = Some(index);
        }
    }
    (0..recorded.len()).for_each(|task| sorter.run(task));
    sorter.sorted
}

/// Tasks are known by their place in `recorded`.
struct Sorter<'a> {
    program: &'a Program,
    recorded: &'a [Task],
    /// For each value, the task that it waits for.
    maker: Vec<Option<usize>>,
    /// For each value, the tasks that have yet to use it.
    users: Vec<Vec<usize>>,
    done: Vec<bool>,
    sorted: Vec<Task>,
}

impl Sorter<'_> {
    /// Runs a task that is ready, and then those that this lets free a register.
    fn run(&mut self, task: usize) {
        let mut ready = vec![task];
        while let Some(task) = ready.pop() {
            if std::mem::replace(&mut self.done[task], true) {
                continue;
            }
            self.sorted.push(self.recorded[task]);
            let operands = self.recorded[task].operands(self.program);
            operands.iter().for_each(|&node| self.users[node].retain(|&user| user != task));
            let last_users = operands.iter().filter(|&&node| self.users[node].len() == 1);
            let made =
                if let Task::Compute(node) = self.recorded[task] { Some(node) } else { None };
            let affected = last_users.copied().chain(made).flat_map(|node| &self.users[node]);
            ready.extend(affected.rev().filter(|&&user| self.pays(user)));
        }
    }

    fn pays(&self, task: usize) -> bool {
        let frees = |&node: &Node| {
            !is_given(self.program, node) && self.users[node].iter().all(|&user| user == task)
        };
        let operands = self.recorded[task].operands(self.program);
        let is_made = |&node: &Node| self.maker[node].is_none_or(|maker| self.done[maker]);
        let is_store = !matches!(self.recorded[task], Task::Compute(_));
        operands.iter().all(is_made) && (is_store || operands.iter().any(frees))
    }
}
