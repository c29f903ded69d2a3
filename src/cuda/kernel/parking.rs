//! Decides which values leave the registers, and where they wait.
//!
//! The physics has several times as many values alive as a thread has registers. Left to itself, the
//! driver's compiler spills them to local memory, which overflows the cache, while the shared memory
//! that only the network needs stands idle.

use std::collections::BTreeSet;
use std::ops::Range;

use super::order::{Task, is_given};
use crate::program::{Node, Operator, Program};

#[derive(Clone, Copy)]
pub enum Action {
    Do(Task),
    /// Saves a value in its [`Place`].
    Park(Node),
    /// Brings a parked or given value into a register.
    Fetch(Node),
}

/// One of a thread's numbered slots.
#[derive(Clone, Copy)]
pub enum Place {
    Shared(usize),
    Local(usize),
}

pub struct Plan {
    pub actions: Vec<Action>,
    /// For each value that is parked.
    pub places: Vec<Option<Place>>,
    pub shared_slots: usize,
    pub local_slots: usize,
}

pub fn plan(program: &Program, tasks: &[Task], registers: usize, shared_slots: usize) -> Plan {
    let actions = evict(program, tasks, registers);
    let network = actions.iter().position(|action| matches!(action, Action::Do(Task::Network)));
    // From its parking to its last fetch, and how often it is fetched.
    let mut stays: Vec<Option<(Range<usize>, usize)>> = vec![None; program.operations.len()];
    for (time, action) in actions.iter().enumerate() {
        match *action {
            Action::Park(node) => stays[node] = Some((time..time, 0)),
            Action::Fetch(node) => stays[node].iter_mut().for_each(|(stay, fetches)| {
                (stay.end, *fetches) = (time, *fetches + 1);
            }),
            Action::Do(_) => {}
        }
    }
    // Shared memory goes to the values that take least of its time for each access.
    let mut stays: Vec<_> =
        stays.into_iter().enumerate().filter_map(|(node, stay)| Some((node, stay?))).collect();
    stays.sort_by_key(|(_, (stay, fetches))| stay.len() / (1 + fetches));
    let mut crowd = vec![0; actions.len()];
    let (mut shared, mut local) = (Vec::new(), Vec::new());
    for (node, (stay, _)) in stays {
        let fits = crowd[stay.clone()].iter().all(|&count| count < shared_slots);
        if fits && !network.is_some_and(|time| stay.contains(&time)) {
            crowd[stay.clone()].iter_mut().for_each(|count| *count += 1);
            shared.push((node, stay));
        } else {
            local.push((node, stay));
        }
    }
    let mut places = vec![None; program.operations.len()];
    let shared_slots = number_slots(shared, |node, slot| places[node] = Some(Place::Shared(slot)));
    let local_slots = number_slots(local, |node, slot| places[node] = Some(Place::Local(slot)));
    Plan { actions, places, shared_slots, local_slots }
}

/// Belady's rule: when the registers are full, the value that is needed last leaves.
fn evict(program: &Program, tasks: &[Task], registers: usize) -> Vec<Action> {
    // Constants are part of an instruction, and conditions have registers of their own.
    let takes_register = |node: Node| {
        use Operator::{And, Below, Constant, Not, Or};
        !matches!(program.operations[node].operator, Constant(_) | Below | And | Or | Not)
    };
    // For each value, the times at which it is still to be used, the next one last.
    let mut uses = vec![Vec::new(); program.operations.len()];
    for (time, task) in tasks.iter().enumerate().rev() {
        task.operands(program).iter().for_each(|&node| uses[node].push(time));
    }
    let mut saved: Vec<_> = (0..uses.len()).map(|node| is_given(program, node)).collect();
    let mut held = BTreeSet::new();
    let mut actions = Vec::new();
    for (time, &task) in tasks.iter().enumerate() {
        let room = if task == Task::Network { 0 } else { registers };
        while held.len() > room {
            let (_, node): (usize, Node) = held.pop_last().expect("more than none");
            if !std::mem::replace(&mut saved[node], true) {
                actions.push(Action::Park(node));
            }
        }
        for &node in task.operands(program).iter().filter(|&&node| takes_register(node)) {
            if !held.remove(&(time, node)) {
                actions.push(Action::Fetch(node));
            }
            uses[node].pop();
            held.extend(uses[node].last().map(|&next| (next, node)));
        }
        actions.push(Action::Do(task));
        if let Task::Compute(node) = task {
            held.extend(uses[node].last().filter(|_| takes_register(node)).map(|&at| (at, node)));
        }
    }
    actions
}

/// Gives stays that overlap different slots, and returns how many that takes.
fn number_slots(
    mut stays: Vec<(Node, Range<usize>)>,
    mut assign: impl FnMut(Node, usize),
) -> usize {
    stays.sort_by_key(|(_, stay)| stay.start);
    let mut free_from = Vec::new();
    for (node, stay) in stays {
        let slot = free_from.iter().position(|&time| time < stay.start).unwrap_or_else(|| {
            free_from.push(0);
            free_from.len() - 1
        });
        free_from[slot] = stay.end;
        assign(node, slot);
    }
    free_from.len()
}
