use super::*;

fn completed(schema: &str, answer: &str) -> Result<String, Vec<(String, Code)>> {
    let given = ExactJson::parse(answer).unwrap().members().unwrap().clone();
    match complete(&ExactJson::parse(schema).unwrap(), given) {
        Ok(content) => Ok(content.to_string()),
        Err(problems) => Err(problems
            .into_iter()
            .map(|problem| (problem.path, problem.reason.code))
            .collect()),
    }
}

#[test]
fn each_rule_passes_a_good_value_and_names_a_bad_one() {
    let cases = [
        (r#"{"type":"string"}"#, r#""""#, "null", Code::AnswerNotText),
        (
            r#"{"type":"number"}"#,
            "48.85",
            r#""48,85""#,
            Code::AnswerNotNumber,
        ),
        (
            r#"{"type":"integer"}"#,
            "2.0",
            "2.5",
            Code::AnswerNotInteger,
        ),
        (
            r#"{"type":["boolean","null"]}"#,
            "null",
            "0",
            Code::AnswerNotBoolean,
        ),
        (r#"{"type":"array"}"#, "[]", "1", Code::AnswerNotList),
        (r#"{"enum":[1,2]}"#, "2.0", "3", Code::AnswerNotChoice),
        (
            r#"{"oneOf":[{"const":"a"},{"const":"b"}]}"#,
            r#""b""#,
            r#""c""#,
            Code::AnswerNotChoice,
        ),
        (
            r#"{"items":{"anyOf":[{"const":"a"}]}}"#,
            r#"["a"]"#,
            r#"["a","c"]"#,
            Code::AnswerNotChoice,
        ),
        (
            r#"{"anyOf":[{"type":"integer"},{"type":"null"}]}"#,
            "null",
            "true",
            Code::AnswerNotInteger,
        ),
        (r#"{"minimum":0}"#, "-0.0", "-0.5", Code::AnswerTooSmall),
        (
            r#"{"maximum":9007199254740992}"#,
            "9007199254740992",
            "9007199254740993",
            Code::AnswerTooLarge,
        ),
        (r#"{"exclusiveMinimum":1}"#, "2", "1", Code::AnswerNotAbove),
        (r#"{"exclusiveMaximum":1}"#, "0", "1", Code::AnswerNotBelow),
        (
            r#"{"minLength":2}"#,
            r#""ab""#,
            r#""麦""#,
            Code::AnswerTooShort,
        ),
        (
            r#"{"maxLength":2}"#,
            r#""麦麦""#,
            r#""abc""#,
            Code::AnswerTooLong,
        ),
        (r#"{"minItems":1}"#, "[1]", "[]", Code::AnswerTooFew),
        (r#"{"maxItems":1}"#, "[1]", "[1,2]", Code::AnswerTooMany),
        (
            r#"{"format":"email"}"#,
            r#""a@b.c""#,
            r#""a@""#,
            Code::AnswerNotEmail,
        ),
        (
            r#"{"format":"uri"}"#,
            r#""urn:a""#,
            r#""example.com""#,
            Code::AnswerNotUri,
        ),
        (
            r#"{"format":"date"}"#,
            r#""2028-02-29""#,
            r#""2027-02-29""#,
            Code::AnswerNotDate,
        ),
        (
            r#"{"format":"date-time"}"#,
            r#""2030-01-31T09:00:00+08:00""#,
            r#""2030-01-31T09:00""#,
            Code::AnswerNotDateTime,
        ),
        (
            r#"{"pattern":"^A"}"#,
            r#""Ada""#,
            r#""Bob""#,
            Code::AnswerNotMatching,
        ),
        (
            r#"{"pattern":"(?=unknown here)","maxLength":1}"#,
            r#""a""#,
            r#""ab""#,
            Code::AnswerTooLong,
        ),
    ];
    for (field, good, bad, code) in cases {
        let schema = format!(r#"{{"properties":{{"x":{field}}}}}"#);
        let answer = |value| format!(r#"{{"x":{value}}}"#);
        assert_eq!(
            completed(&schema, &answer(good)),
            Ok(answer(good)),
            "{field}"
        );
        assert_eq!(
            completed(&schema, &answer(bad)),
            Err(vec![("x".into(), code)]),
            "{field}"
        );
    }
}

#[test]
fn defaults_fill_only_what_is_left_out() {
    let schema =
        r#"{"properties":{"a":{"default":true},"b":{"default":1.10},"c":{}},"required":["b"]}"#;
    assert_eq!(
        completed(schema, r#"{"a":false}"#).unwrap(),
        r#"{"a":false,"b":1.10}"#
    );
}

#[test]
fn every_wrong_field_is_named_once() {
    let schema = r#"{"properties":{"a":{}},"required":["a","a"],"additionalProperties":false}"#;
    let expected = vec![
        ("z".into(), Code::AnswerNotAsked),
        ("a".into(), Code::AnswerRequired),
    ];
    assert_eq!(completed(schema, r#"{"z":1}"#), Err(expected));
}
