//! Results over `max_result_chars`.

use crate::agent::text_of;
use crate::harness::*;

const READ: &str = "tool_result_read";

#[tokio::test]
async fn a_long_result_is_paged_and_searched_by_its_key_alone() {
    let limit = "max_result_chars = 100\n";
    let settings = format!("{}{limit}{}{limit}", keys(&["free", "k"]), keys(&["other"]));
    let app = TestApp::with_settings(&local("a", json!({"tools": ["echo"]})), &settings);
    assert_eq!(app.agent_of("free").await.tools().await, ["echo"]);
    let agent = app.agent_of("k").await;
    assert_eq!(agent.tools().await, ["echo", READ]);

    let text: String = (0..50).map(|line| format!("第 {line} 行\n")).collect();
    let cut = agent.call("echo", json!({"text": text})).await;
    let note = cut["result"]["content"][1]["text"].as_str().unwrap();
    assert_has(note, "Page 1 of 4");
    let id = note.split('"').nth(3).unwrap();
    let mut whole = text_of(&cut);
    assert!(whole.ends_with("行\n") && whole.chars().count() <= 100);
    for page in 2..=4 {
        whole += &agent.text(READ, json!({"id": id, "page": page})).await;
    }
    assert_eq!(whole, text);
    let search = json!({"id": id, "search": "49"});
    assert_eq!(
        agent.text(READ, search.clone()).await,
        "Matches: 1\nPage 4: 第 49 行\n"
    );
    assert_has(
        &app.agent_of("other").await.text(READ, search).await,
        "No result has this id",
    );
    assert_has(
        &agent.text(READ, json!({"id": id, "page": 5})).await,
        "from 1 to 4",
    );
}

#[tokio::test]
async fn structured_content_still_fits_its_schema() {
    let long = "x".repeat(1000);
    for (text_schema, is_cut) in [
        (json!({"type": "string"}), true),
        (json!({"pattern": "^x*$"}), false),
    ] {
        let schema = json!({"type": "object", "properties": {"text": text_schema}});
        let tool =
            json!({"name": "raw", "inputSchema": {"type": "object"}, "outputSchema": schema});
        let app = TestApp::with_settings(
            &local("a", json!({"tools": [tool]})),
            "[services.a]\nmax_result_chars = 100\n",
        );
        let result = json!({"content": [{"type": "text", "text": long}], "structuredContent": {"text": long, "n": 1}});
        let cut = app
            .agent()
            .await
            .call("raw", json!({"result": result.to_string()}))
            .await;
        assert_eq!(text_of(&cut).len(), 100);
        let structured = &cut["result"]["structuredContent"];
        assert_eq!(
            (structured["text"] != long, &structured["n"]),
            (is_cut, &json!(1))
        );
    }
}
