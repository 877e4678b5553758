//! JSON that is checked but not decoded.

use std::borrow::Cow;
use std::fmt;

use bytes::Bytes;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use simdutf8::basic::from_utf8;

use crate::decoding::{MOST_VALUES, first_items, is_cheap_to_decode};
use crate::meta;

const MOST_MEMBERS: usize = 10_000;
const USUAL_KEYS: [&str; 7] = [
    "name",
    "arguments",
    "_meta",
    "content",
    "progressToken",
    meta::VERSION,
    meta::CAPABILITIES,
];

/// Valid JSON text on one line, usually a slice of the message that it came in.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Json(Bytes);

impl Json {
    pub const EMPTY_OBJECT: Self = Self(Bytes::from_static(b"{}"));
    pub const NULL: Self = Self(Bytes::from_static(b"null"));

    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        let text = serde_json::to_vec(value).expect("our own values have string keys");
        Self(text.into())
    }

    /// Makes `[a,b]` from the texts of `a` and `b`.
    pub fn array<'a>(items: impl IntoIterator<Item = &'a Self>) -> Self {
        let items: Vec<_> = items.into_iter().map(Self::as_bytes).collect();
        Self([b"[", &items.join(&b',')[..], b"]"].concat().into())
    }

    /// Takes anyone's JSON text, as it is spelled. In valid JSON a raw line break is only ever
    /// white space.
    pub fn from_text(text: &str) -> Option<Self> {
        let valid: &RawValue = serde_json::from_str(text).ok()?;
        Some(Self(valid.get().replace(['\n', '\r'], " ").into()))
    }

    /// Takes text that we wrote ourselves, on one line.
    pub fn from_stored(text: Vec<u8>) -> Option<Self> {
        serde_json::from_slice::<serde::de::IgnoredAny>(&text).ok()?;
        Some(Self(text.into()))
    }

    /// Returns `None` also for a text that has too many values to decode.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Option<T> {
        is_cheap_to_decode(&self.0).then(|| serde_json::from_slice(&self.0).ok())?
    }

    /// Returns `None` also for an array that is too long.
    pub fn items(&self) -> Option<Vec<Self>> {
        let items = self.first_items(MOST_VALUES + 1)?;
        (items.len() <= MOST_VALUES).then_some(items)
    }

    pub fn first_items(&self, most: usize) -> Option<Vec<Self>> {
        let raw = first_items(&self.0, most)?.into_iter();
        Some(raw.map(|item| Self::inside(&self.0, item)).collect())
    }

    pub fn object(&self) -> Option<Object> {
        let members: Members<'_> = serde_json::from_str(from_utf8(&self.0).ok()?).ok()?;
        Some(members.inside(&self.0))
    }

    pub fn is_object(&self) -> bool {
        self.0.starts_with(b"{")
    }

    pub fn is_text(&self) -> bool {
        self.0.starts_with(b"\"")
    }

    /// Whether it is this text, spelled without escapes.
    pub fn is_exactly(&self, text: &str) -> bool {
        matches!(self.as_bytes(), [b'"', inside @ .., b'"'] if inside == text.as_bytes() && !inside.contains(&b'\\'))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn into_bytes(self) -> Bytes {
        self.0
    }

    /// Whether this is an object whose member `key` is true. It is only parsed if the text suggests
    /// so.
    pub fn has_true(&self, key: &str) -> bool {
        let says_true = |at: usize| {
            self.0[at + key.len()..]
                .iter()
                .find(|byte| !b"\": \t\r\n".contains(byte))
                == Some(&b't')
        };
        self.contains(key)
            && memchr::memmem::find_iter(&self.0, key).any(says_true)
            && self.object().and_then(|all| all.parse(key)) == Some(true)
    }

    pub fn contains(&self, text: &str) -> bool {
        // Setting the quicker search up takes longer than a short text does.
        if self.0.len() < 256 {
            return from_utf8(&self.0).is_ok_and(|own| own.contains(text));
        }
        memchr::memmem::find(&self.0, text.as_bytes()).is_some()
    }

    /// Returns a copy that does not keep the whole message's buffer alive.
    #[must_use]
    pub fn detached(&self) -> Self {
        Self(Bytes::copy_from_slice(&self.0))
    }

    /// See [`with_guard`].
    #[must_use]
    pub fn with_guard(self, guard: impl Send + 'static) -> Self {
        Self(with_guard(self.0, guard))
    }

    pub(crate) fn inside(source: &Bytes, raw: &RawValue) -> Self {
        Self(source.slice_ref(raw.get().as_bytes()))
    }
}

/// Returns the same bytes. The guard is dropped with the last slice of them.
pub fn with_guard(bytes: Bytes, guard: impl Send + 'static) -> Bytes {
    struct Guarded<G>(Bytes, G);
    impl<G> AsRef<[u8]> for Guarded<G> {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    Bytes::from_owner(Guarded(bytes, guard))
}

impl fmt::Display for Json {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&String::from_utf8_lossy(&self.0))
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// A JSON object whose keys are decoded and whose values are not.
#[derive(Clone, Debug, Default)]
pub struct Object(Vec<(Cow<'static, str>, Json)>);

impl Object {
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.0
            .iter()
            .rev()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    pub fn parse<'a, T: Deserialize<'a>>(&'a self, key: &str) -> Option<T> {
        self.get(key)?.parse()
    }

    pub fn text(&self, key: &str) -> Option<String> {
        let value = self.get(key)?;
        match value.as_bytes() {
            [b'"', plain @ .., b'"'] if !plain.contains(&b'\\') => {
                String::from_utf8(plain.to_vec()).ok()
            }
            _ => value.parse(),
        }
    }

    pub fn object(&self, key: &str) -> Option<Self> {
        self.get(key)?.object()
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.0.iter().map(|(key, value)| (key.as_ref(), value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Afterwards no other spelling of the key is left: Go servers read `Name` as `name`, which
    /// would get a denied tool past the filters.
    pub fn set(&mut self, key: impl Into<Cow<'static, str>>, value: Json) {
        let key = key.into();
        let is_it = |(name, _): &(Cow<'_, str>, Json)| name.eq_ignore_ascii_case(&key);
        let position = self.0.iter().position(is_it);
        if position.is_some() {
            self.0.retain(|member| !is_it(member));
        }
        self.0
            .insert(position.unwrap_or(self.0.len()), (key, value));
    }

    #[must_use]
    pub fn with(mut self, key: impl Into<Cow<'static, str>>, value: Json) -> Self {
        self.set(key, value);
        self
    }

    pub fn remove(&mut self, key: &str) -> Option<Json> {
        let removed = self.get(key)?.clone();
        self.0.retain(|(name, _)| name != key);
        Some(removed)
    }

    pub fn to_json(&self) -> Json {
        let mut text = Vec::with_capacity(self.size());
        self.write(&mut text);
        Json(text.into())
    }

    /// Returns about how long its text is.
    pub fn size(&self) -> usize {
        self.0
            .iter()
            .map(|(key, value)| key.len() + value.0.len() + 4)
            .sum::<usize>()
            + 2
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.push(b'{');
        for (index, (key, value)) in self.0.iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            write_text(out, key);
            out.push(b':');
            out.extend_from_slice(&value.0);
        }
        out.push(b'}');
    }
}

impl FromIterator<(String, Json)> for Object {
    fn from_iter<I: IntoIterator<Item = (String, Json)>>(members: I) -> Self {
        Self(
            members
                .into_iter()
                .map(|(key, value)| (key.into(), value))
                .collect(),
        )
    }
}

pub(crate) fn write_text(out: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(out, text).expect("a Vec takes every write");
}

/// An object's members, borrowed from its text.
#[derive(Default)]
pub(crate) struct Members<'a>(Vec<(Key, &'a RawValue)>);

/// The keys that most messages have need no memory of their own.
struct Key(Cow<'static, str>);

struct KeyVisitor;

impl Members<'_> {
    pub(crate) fn inside(self, source: &Bytes) -> Object {
        let member = |(Key(key), value)| (key, Json::inside(source, value));
        Object(self.0.into_iter().map(member).collect())
    }
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(KeyVisitor)
    }
}

impl Visitor<'_> for KeyVisitor {
    type Value = Key;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Key, E> {
        let usual = USUAL_KEYS.into_iter().find(|usual| *usual == key);
        Ok(Key(
            usual.map_or_else(|| key.to_owned().into(), Cow::Borrowed)
        ))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Members<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Members<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            if self.0.len() == MOST_MEMBERS {
                let cause = format!("an object has more than {MOST_MEMBERS} keys");
                return Err(serde::de::Error::custom(cause));
            }
            self.0.push(member);
        }
        Ok(self)
    }
}
