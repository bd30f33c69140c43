//! `ask`, which blocks a worker, and `reply`.

use serde_json::json;

use super::{
    authority,
    rows::{Message, MessageType, Question, QuestionStatus},
    send,
};
use crate::{
    call::{Call, merged},
    error::{Error, Reply, Result},
    stamp,
    state::State,
};

const OPEN_ASKS: usize = 8;

fn closed() -> Error {
    Error::new("dispatch_inactive", "The question's dispatch has ended.")
}

fn find<'a>(state: &'a mut State, id: &str) -> Result<&'a mut Question> {
    let question = state.questions.iter_mut().find(|question| question.message_id == id);
    question.ok_or_else(|| Error::bare("question_not_found"))
}

pub fn ask(call: &Call) -> Reply {
    let timeout_ms = call.args.timeout_ms(600_000)?.min(1_800_000);
    let _slots = (call.slot("ask", OPEN_ASKS)?, call.long_wait_slot()?);
    let posed = call.mutate(pose)?;
    let id = posed["messageId"].as_str().unwrap_or_default();
    let answer = call.wait(timeout_ms, |state| {
        let question = find(state, id)?;
        match question.status {
            QuestionStatus::Pending => Ok(None),
            QuestionStatus::Closed => Err(closed()),
            QuestionStatus::Answered => Ok(Some(json!({
                "answer": question.answer_body, "answerMessageId": question.answer_message_id,
            }))),
        }
    })?;
    let facts = json!({
        "answer": null, "threadId": id, "timedOut": answer.is_none(),
        "cancelled": false, "connectionLost": false, "timeoutMs": timeout_ms,
    });
    Ok(merged(merged(posed, facts), answer.unwrap_or_default()))
}

fn pose(call: &Call, state: &mut State) -> Reply {
    let from = authority::named_sender(call, "from")?;
    let dispatch = state.active_dispatch_of(&from).ok_or_else(closed)?.clone();
    send::authorise(call.args, &from, &dispatch)?;
    if let Some(id) = call.args.get("resume") {
        return Ok(json!({ "messageId": find(state, id)?.message_id }));
    }
    let text = call.args.required("question")?;
    let payload = json!({
        "taskId": dispatch.task_id, "dispatchId": dispatch.id,
        "question": text, "options": call.args.csv("options"),
    });
    let (sender, to) = (format!("dispatch:{}", dispatch.id), format!("run:{}", dispatch.run_id));
    let mut message = Message::new(&dispatch.run_id, &sender, &to, "Question");
    if dispatch.worker.is_some_and(|worker| worker.host.is_some()) {
        message.id = stamp::id("relay");
    }
    let id = message.id.clone();
    state.post(Message {
        kind: MessageType::Question,
        body: text.into(),
        thread_id: Some(id.clone()),
        payload: Some(payload.to_string()),
        ..message
    });
    state.questions.push(Question {
        message_id: id.clone(),
        run_id: dispatch.run_id,
        dispatch_id: dispatch.id,
        asker_handle: from,
        created_at: stamp::iso(),
        ..Question::default()
    });
    Ok(json!({ "messageId": id }))
}

pub fn reply(call: &Call, state: &mut State) -> Reply {
    let (id, body) = (call.args.required("id")?, call.args.required("body")?);
    let from = authority::named_sender(call, "from")?;
    let original = state.messages.iter().find(|message| message.id == id).cloned();
    let original = original.ok_or_else(|| Error::runtime(format!("There is no message {id}.")))?;
    let subject = format!("Re: {}", original.subject);
    let answer = Message {
        body: body.into(),
        thread_id: Some(original.thread_id.unwrap_or(original.id)),
        ..Message::new(&original.run_id, &from, &original.from_handle, &subject)
    };
    let Ok(mut question) = find(state, id).cloned() else {
        state.messages.iter_mut().filter(|message| message.id == id).for_each(|it| it.read = 1);
        return Ok(json!({ "message": state.post(answer) }));
    };
    let run = authority::coordinated(state, &from, Some(&question.run_id))?;
    let duplicate = question.status == QuestionStatus::Answered;
    match question.status {
        QuestionStatus::Closed => return Err(closed()),
        QuestionStatus::Answered if question.answer_body.as_deref() == Some(body) => {}
        QuestionStatus::Answered => return Err(Error::bare("answer_conflict")),
        QuestionStatus::Pending => {
            question.status = QuestionStatus::Answered;
            question.answer_message_id = Some(answer.id.clone());
            question.answer_body = Some(body.into());
            question.answered_by_generation = Some(run.consumer_generation);
            question.answered_at = Some(stamp::iso());
            *find(state, id)? = question.clone();
            state.post(Message { read: 1, from_handle: format!("run:{}", run.id), ..answer });
        }
    }
    let message =
        state.messages.iter().find(|it| Some(&it.id) == question.answer_message_id.as_ref());
    Ok(json!({ "message": message, "question": question, "duplicate": duplicate }))
}
