//! The one pipe that carries a process's standard output and error to its log.

use std::io;

use model::TaskId;
use rustix::{buffer::spare_capacity, io::Errno};
use tokio::net::unix::pipe::Receiver;

use crate::{
    coordinator::RunLink,
    logs::{Log, LogWriter, plain_text},
};

const CHUNK: usize = 64 * 1024;
const RESULT_BYTES: usize = 4096;
/// More than any pipe holds, so that a child still writing cannot keep the last read going.
const FINAL_READS: usize = 20;

pub(super) struct Output {
    /// `None` once every writer has closed it.
    pipe: Option<Receiver>,
    chunk: Vec<u8>,
    tail: Vec<u8>,
    /// `None` once the disk has refused it; the task goes on without a log.
    log: Option<LogWriter>,
    run: RunLink,
    task: TaskId,
}

impl Output {
    pub fn new(reader: io::PipeReader, log: Log, run: &RunLink, task: &TaskId) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&reader, true)?;
        Ok(Self {
            pipe: Some(Receiver::from_owned_fd_unchecked(reader.into())?),
            chunk: Vec::with_capacity(CHUNK),
            tail: Vec::new(),
            log: Some(log.writer()),
            run: run.clone(),
            task: task.clone(),
        })
    }

    pub fn is_closed(&self) -> bool {
        self.pipe.is_none()
    }

    /// Copies output for as long as it is polled. The end of the pipe is not the end of the task.
    pub async fn pump(&mut self) -> ! {
        use tokio::io::AsyncReadExt;
        while let Some(pipe) = &mut self.pipe {
            match pipe.read_buf(&mut self.chunk).await {
                Ok(1..) => self.keep_chunk(),
                _ => self.pipe = None,
            }
        }
        std::future::pending().await
    }

    /// Takes what is in the pipe now, without waiting for a child that holds it open, and returns
    /// the end of the output.
    pub fn finish(&mut self) -> String {
        for _ in 0..FINAL_READS {
            let Some(pipe) = &self.pipe else { break };
            match rustix::io::read(pipe, spare_capacity(&mut self.chunk)) {
                Ok(1..) => self.keep_chunk(),
                Err(Errno::AGAIN) => break,
                Err(Errno::INTR) => {}
                _ => self.pipe = None,
            }
        }
        last_part(&self.tail)
    }

    fn keep_chunk(&mut self) {
        if let Some(Err(error)) = self.log.as_mut().map(|log| log.write(&self.chunk)) {
            tracing::error!(task = %self.task, %error, "the rest of this output is not kept");
            self.log = None;
        }
        let keep = 2 * RESULT_BYTES;
        self.tail.extend_from_slice(&self.chunk[self.chunk.len().saturating_sub(keep)..]);
        self.tail.drain(..self.tail.len().saturating_sub(keep));
        self.chunk.clear();
        self.run.output_grew(&self.task);
    }
}

/// The end of `output`, from the start of a line where one starts.
pub(super) fn last_part(output: &[u8]) -> String {
    let text = plain_text(output);
    let text = text.trim_end();
    let end = &text[text.ceil_char_boundary(text.len().saturating_sub(RESULT_BYTES))..];
    let whole_lines = end.split_once('\n').filter(|_| end.len() < text.len());
    whole_lines.map_or(end, |(_, lines)| lines).trim_start_matches('\n').to_owned()
}
