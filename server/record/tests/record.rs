use std::path::Path;

use mcp_console_record::{Entry, Filter, Period, Record};
use model::api::{Activity, EntryKind, Outcome, Span};
use model::{ActivitySettings, Choice, Code, now_ms};
use tempfile::TempDir;

const DAY_MS: u64 = 24 * 3_600_000;

fn record_in(folder: &Path) -> Record {
    Record::new(folder.join("record.sqlite"))
}

fn call(at: u64, key: &str, service: &str, outcome: Outcome) -> Entry {
    Entry {
        at,
        kind: EntryKind::Tool,
        key: Some(key.into()),
        service: Some(service.into()),
        name: Some("Größe".into()),
        own_name: Some("size".into()),
        micros: 7,
        outcome,
        details: None,
    }
}

fn page(record: &Record, filter: &Filter, span: Span, before: u64) -> Activity {
    let period = Period::of(span, 30, now_ms());
    let filter = Filter {
        since: period.start,
        ..filter.clone()
    };
    record.activity(&filter, period, before, 700).unwrap()
}

fn total(record: &Record, filter: &Filter) -> u64 {
    let activity = page(record, filter, Span::All, u64::MAX);
    activity.minutes.iter().map(|step| step.calls).sum()
}

fn events() -> Filter {
    Filter {
        events: true,
        ..Filter::default()
    }
}

#[test]
fn the_figures_agree_with_the_rows_under_every_filter() {
    let folder = TempDir::new().unwrap();
    let record = record_in(folder.path());
    let now = now_ms();
    // They are denser towards the present, and clear of the ends of the spans.
    for number in 0..6000_u64 {
        let age = match number {
            0..2000 => 20 * DAY_MS - number * 600_000,
            2000..4000 => DAY_MS / 2 - number * 5000,
            _ => 1_800_000 - number * 100,
        };
        let key = ["a", "b", "c"][number as usize % 3];
        let service = ["x", "y"][number as usize % 2];
        record.add(call(
            now - age,
            key,
            service,
            Outcome::ALL[number as usize % 5],
        ));
        if number % 777 == 0 {
            record.write();
        }
    }
    let all = Filter::default();
    for (filter, share) in [
        (all.clone(), 1),
        (
            Filter {
                service: "x".into(),
                ..all.clone()
            },
            2,
        ),
        (
            Filter {
                outcome: Some(Outcome::Refused),
                ..all.clone()
            },
            5,
        ),
        (
            Filter {
                name: " GRÖ ".into(),
                ..all.clone()
            },
            1,
        ),
    ] {
        for (span, count) in [(Span::Hour, 2000), (Span::Day, 4000), (Span::Month, 6000)] {
            let first = page(&record, &filter, span, u64::MAX);
            let mut rows = first.calls.clone();
            let mut next = first.next;
            while let Some(before) = next {
                let more = page(&record, &filter, span, before);
                rows.extend(more.calls);
                next = more.next;
            }
            assert_eq!(rows.len(), count / share);
            assert!(rows.is_sorted_by(|newer, older| newer.id > older.id));
            let errors = rows.iter().filter(|row| row.outcome.is_error()).count();
            let sums = first.minutes.iter().fold([0; 2], |[calls, errors], step| {
                [calls + step.calls, errors + step.errors]
            });
            assert_eq!(sums, [rows.len() as u64, errors as u64]);
            assert_eq!(first.keys, ["a", "b", "c"]);
        }
    }
}

#[test]
fn two_services_that_swap_names_take_their_calls_along() {
    let folder = TempDir::new().unwrap();
    let record = record_in(folder.path());
    for service in ["x", "x", "y"] {
        record.add(call(now_ms(), "a", service, Outcome::Ok));
    }
    record.rename(&[("x", "y"), ("y", "x")]);
    let of = |service: &str| {
        total(
            &record,
            &Filter {
                service: service.into(),
                ..Filter::default()
            },
        )
    };
    assert_eq!([of("x"), of("y")], [1, 2]);
}

#[test]
fn old_calls_go_and_a_flood_of_calls_pushes_out_no_event() {
    let folder = TempDir::new().unwrap();
    let record = record_in(folder.path());
    record.configure(&ActivitySettings {
        keep_days: Some(2),
        max_megabytes: Some(1),
        ..ActivitySettings::default()
    });
    record.add(call(now_ms() - 3 * DAY_MS, "old", "x", Outcome::Ok));
    record.add(call(now_ms(), "new", "x", Outcome::Ok));
    record.add(Entry::event(EntryKind::SignIn, Outcome::Ok, Code::Stopped));
    assert_eq!(total(&record, &Filter::default()), 2);
    record.trim();
    assert_eq!(
        page(&record, &Filter::default(), Span::All, u64::MAX).keys,
        ["new"]
    );

    for number in 0..20_000 {
        let mut refusal = Entry::event(
            EntryKind::Tool,
            Outcome::Refused,
            Code::NotOffered.with("name", number),
        );
        refusal.name = Some(number.to_string().into());
        refusal.at += number / 100;
        record.add(refusal);
        if number % 1000 == 0 {
            record.write();
        }
    }
    assert!((1000..15_000).contains(&total(&record, &Filter::default())));
    assert_eq!(total(&record, &events()), 1);
    drop(record);
    assert!(
        folder
            .path()
            .join("record.sqlite")
            .metadata()
            .unwrap()
            .len()
            < 1_100_000
    );
}

#[test]
fn what_cannot_be_written_waits_and_a_damaged_file_is_set_aside() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("record.sqlite");
    let record = record_in(folder.path());
    std::fs::create_dir(&path).unwrap();
    record.add(call(now_ms(), "a", "x", Outcome::Ok));
    assert_eq!(
        record
            .rows(&Filter::default(), u64::MAX, 1)
            .unwrap_err()
            .code,
        Code::RecordFailed
    );

    std::fs::remove_dir(&path).unwrap();
    std::fs::write(&path, "not a database ".repeat(100)).unwrap();
    record.write();
    assert_eq!(total(&record, &Filter::default()), 1);
    let told = page(&record, &events(), Span::Hour, u64::MAX)
        .calls
        .remove(0)
        .reason
        .unwrap();
    assert!(
        std::fs::read(&told.params["path"])
            .unwrap()
            .starts_with(b"not a")
    );
}

#[test]
fn two_consoles_share_one_file() {
    let folder = TempDir::new().unwrap();
    let both = [record_in(folder.path()), record_in(folder.path())];
    for record in both.iter().cycle().take(6) {
        record.add(call(now_ms(), "a", "x", Outcome::Ok));
        record.write();
    }
    assert_eq!(total(&both[0], &Filter::default()), 6);
}

#[test]
fn a_pause_is_not_taken_for_a_time_without_calls() {
    let folder = TempDir::new().unwrap();
    let record = record_in(folder.path());
    record.add(call(now_ms() - DAY_MS, "a", "x", Outcome::Ok));
    assert!(record.last_uses().unwrap().since.is_some());
    record.configure(&ActivitySettings {
        paused: true,
        ..ActivitySettings::default()
    });
    record.add(call(now_ms(), "a", "x", Outcome::Ok));
    record.configure(&ActivitySettings::default());
    record.add(call(now_ms() + 9, "a", "x", Outcome::Ok));
    assert!(record.last_uses().unwrap().since > Some(now_ms() - DAY_MS / 2));
    assert_eq!(total(&record, &Filter::default()), 2);
}
