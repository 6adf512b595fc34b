//! The commands of a call that has several queues, and the events between them.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use crate::cache::{QueueState, Scratch, Workspace};
use crate::call::{self, Options};
use crate::cl::{Event, Queue, SideQueue};
use crate::error::Result;
use crate::job::Job;
use crate::launch::Stream;
use crate::plan::Plan;
use crate::types::Precision;
use crate::view::Matrix;

/// What one command at a time may use. Each has a queue.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    /// By the position of its queue.
    Device(usize),
    HostBuffer(usize),
}

pub struct Commands<'a> {
    queues: &'a [QueueState<'a>],
    precision: Precision,
    options: Options<'a>,
    pub host_buffers: Vec<Arc<Scratch>>,
    /// Each runs on the queue of its first resource, after the earlier users of them all.
    list: Vec<(Vec<Resource>, Work<'a>)>,
}

enum Work<'a> {
    Launch { device: usize, job: Box<Job<'a>> },
    Copy { from: Matrix, to: Matrix },
}

impl<'a> Commands<'a> {
    pub fn new(queues: &'a [QueueState<'a>], precision: Precision, options: Options<'a>) -> Self {
        Self { queues, precision, options, host_buffers: Vec::new(), list: Vec::new() }
    }

    /// Plans work for a device with `add`, and builds its kernels.
    pub fn launch(
        &mut self,
        device: usize,
        also_uses: &[Resource],
        add: impl Fn(&mut Plan) -> Result<()> + 'a,
    ) -> Result<()> {
        let job = call::prepare(self.queues[device], self.precision, self.options, add)?;
        let uses = [&[Resource::Device(device)], also_uses].concat();
        self.list.push((uses, Work::Launch { device, job: job.into() }));
        Ok(())
    }

    /// Both matrices are column-major.
    pub fn copy(&mut self, uses: &[Resource], from: Matrix, to: Matrix) {
        self.list.push((uses.to_vec(), Work::Copy { from, to }));
    }

    /// Gives the event of the last command.
    pub fn enqueue(mut self, workspace: &mut Workspace) -> Result<Event> {
        for position in 0..self.queues.len() {
            let needs = self.list.iter().map(|(_, work)| match work {
                Work::Launch { device, job } if *device == position => {
                    job.compiled.plan.scratch_bytes
                }
                _ => 0,
            });
            workspace.for_plans(position, needs.fold(0, usize::max))?;
        }
        let start = Rc::new(self.start(workspace)?);
        let (mut last_uses, mut last) = (BTreeMap::<_, Rc<Event>>::new(), start.clone());
        for (uses, work) in std::mem::take(&mut self.list) {
            let mut after: Vec<_> =
                uses.iter().map(|x| &**last_uses.get(x).unwrap_or(&start)).collect();
            after.dedup_by(|x, y| x.is(y));
            let queue = self.queue_of(uses[0]);
            last = Rc::new(match work {
                Work::Launch { device, mut job } => {
                    let stream = &mut Stream::new(self.queues, device, &after);
                    job.enqueue(stream, workspace, true)?.expect("it was asked for")
                }
                Work::Copy { from, to } => {
                    // SAFETY: the buffers are ours, or the caller's for the length of this call.
                    let done = unsafe { queue.copy_matrix(from, to, &after)? };
                    workspace.record(&done);
                    if let Resource::HostBuffer(turn) = uses[0] {
                        self.side_queue(turn).record(&done)?;
                    }
                    done
                }
            });
            // OpenCL lets a queue wait for another's event only once that one has been flushed.
            queue.flush()?;
            last_uses.extend(uses.into_iter().map(|resource| (resource, last.clone())));
        }
        last.try_clone()
    }

    /// Orders the call like one on the first queue.
    fn start(&self, workspace: &mut Workspace) -> Result<Event> {
        let (QueueState { queue, state }, earlier) = (self.queues[0], workspace.before_commands()?);
        let after: Vec<_> = self.options.wait_list.iter().copied().chain(&earlier).collect();
        let start = queue.marker(&state.context, &after)?;
        workspace.record(&start);
        queue.flush().map(|()| start)
    }

    fn queue_of(&self, resource: Resource) -> &Queue {
        match resource {
            Resource::Device(position) => self.queues[position].queue,
            Resource::HostBuffer(turn) => self.side_queue(turn),
        }
    }

    fn side_queue(&self, turn: usize) -> &SideQueue {
        self.host_buffers[turn].queue.as_ref().expect("a buffer on the host has one")
    }
}
