//! The stand-in, to try by hand. It prints the variables to set, and then reads lines: `cards`
//! shows the messages, and any other line presses the newest button with that label as `U1`.

use fake_slack::{APP_TOKEN, BOT_TOKEN, FakeSlack};

fn main() {
    let slack = FakeSlack::start();
    println!("export ORCA_DAG_SLACK_API_URL={}", slack.url());
    println!("export ORCA_DAG_SLACK_BOT_TOKEN={BOT_TOKEN} ORCA_DAG_SLACK_APP_TOKEN={APP_TOKEN}");
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let messages = slack.state().messages.clone();
        if line == "cards" {
            messages.iter().for_each(|it| println!("--- {} {}\n{}", it.channel, it.ts, it.text()));
        } else {
            let press = messages.iter().rev().find_map(|message| message.press(&line, "U1"));
            let sent = press.and_then(|press| slack.deliver(press));
            println!("{}", if sent.is_some() { "pressed" } else { "no such button, or no socket" });
        }
    }
}
