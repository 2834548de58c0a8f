//! However many guards and layers object, one answer and one retry are enough.

use super::*;
use crate::host::approvals::rule;

fn when(name: &str, condition: &str, verdict: &str) -> String {
    rule(name, &format!("{verdict}, when = '{condition}'"))
}

const ASK: &str = "{ decision = 'deny', reason = 'review', approval = {} }";

async fn objectors(desk: &Desk, id: &str) -> Vec<String> {
    let request = desk.host.approvals().get(id).await.unwrap().request;
    let denies = request.verdicts.iter().filter(|it| !it.verdict.permits());
    denies.map(|shown| shown.name.to_string()).collect()
}

async fn layered(higher: &str, lower: &str) -> Desk {
    let lower = format!("extends = 'company.toml'\n{lower}");
    let higher = format!("{HEAD}{higher}");
    Desk::with_files(&[("company.toml", &higher), ("hookcell.toml", &lower)]).await
}

#[tokio::test]
async fn every_profile_puts_its_objections_in_one_question() {
    for profile in [
        "profile = 'sequential/first_deny', on_approval = 'resume'",
        "profile = 'sequential/run_all'",
        "profile = 'parallel/strictest'",
        "profile = 'parallel/unanimous', on_disagreement = 'approval'",
    ] {
        let guards = asks("one") + &asks("two");
        let desk = Desk::new(&format!("composition = {{ {profile} }}\n{guards}")).await;
        let id = desk.question(900).await;
        assert_eq!(objectors(&desk, &id).await, ["one", "two"], "{profile}");
        desk.answer(&id, ApprovalChoice::Approve).await;
        assert!(desk.refund(900).await.proceeds(), "{profile}");
        assert!(!desk.refund(900).await.proceeds(), "{profile}");
    }
}

#[tokio::test]
async fn nobody_is_asked_about_what_a_later_guard_denies() {
    let guards = asks("one") + &rule("two", "{ decision = 'deny', reason = 'never' }");
    let desk = Desk::new(&format!("composition.on_approval = 'resume'\n{guards}")).await;
    let outcome = desk.refund(900).await;
    assert_eq!(outcome.verdict().reason.as_deref(), Some("never"));
    assert_eq!(
        (outcome.record().resolved_by, outcome.approval()),
        (None, None)
    );
    assert!(desk.waiting().await.is_empty());
}

#[tokio::test]
async fn layers_share_a_question_and_an_edit_needs_no_second_one() {
    let desk = layered(&asks("company"), &asks("team")).await;
    let id = desk.question(900).await;
    assert_eq!(objectors(&desk, &id).await, ["company", "team"]);
    desk.answer(&id, amount(100)).await;
    assert_eq!(target(desk.refund(900).await), json!({"amount": 100}));
    assert_eq!(desk.last_line()["approval"]["by"], "dana");
    desk.question(900).await;
}

#[tokio::test]
async fn a_higher_layers_proposal_can_be_picked() {
    let conflict =
        "composition = { profile = 'parallel/strictest', on_transform_conflict = 'approval' }\n";
    let proposals =
        rewrites("one", "$target.amount", "1") + &rewrites("two", "$target.amount", "2");
    let desk = layered(&format!("{conflict}{proposals}"), &asks("team")).await;
    let id = desk.question(900).await;
    desk.answer(&id, ApprovalChoice::Pick(1)).await;
    assert_eq!(target(desk.refund(900).await), json!({"amount": 2}));
}

#[tokio::test]
async fn an_edit_that_meets_a_new_objection_is_asked_about_and_kept() {
    let desk = layered(&when("company", "target.amount == 13", ASK), &asks("team")).await;
    desk.answer(&desk.question(900).await, amount(13)).await;
    let id = desk.question(900).await;
    assert_eq!(objectors(&desk, &id).await, ["team", "company"]);
    let shown = desk
        .host
        .approvals()
        .get(&id)
        .await
        .unwrap()
        .request
        .context;
    assert_eq!(shown.target().canonical(), r#"{"amount":13}"#);
    assert_eq!(desk.question(900).await, id);
    desk.answer(&id, ApprovalChoice::Approve).await;
    assert_eq!(target(desk.refund(900).await), json!({"amount": 13}));
}

#[tokio::test]
async fn a_yes_does_not_lift_an_objection_that_came_later() {
    let guards = asks("finance") + &when("late", "context.sequence > 0", ASK);
    let desk = Desk::new(&guards).await;
    let session = desk.host.session("s");
    let first = session.emit(refund(900)).await;
    desk.answer(first.pending_question().unwrap(), amount(100))
        .await;
    let second = session.emit(refund(900)).await;
    let id = second.pending_question().unwrap();
    assert_eq!(objectors(&desk, id).await, ["finance", "late"]);
}
