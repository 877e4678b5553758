//! The one place that decides who answers a service's request.

use protocol::{Abilities, Method, Object};

#[derive(Debug, PartialEq)]
pub enum Answerer {
    Agent,
    Console,
    /// The instance's own folder is its one root, whatever the agent says now.
    Project,
    Nobody,
}

/// What each party could answer.
pub struct Answerers {
    /// Nothing that `[mcp.client]` has switched off goes to anyone.
    pub switched_on: Abilities,
    /// This is empty unless one agent's call surely caused the request.
    pub agent: Abilities,
    pub console: Abilities,
    pub has_project: bool,
}

impl Answerers {
    pub fn choose(&self, method: &Method, params: &Object) -> Answerer {
        let Some(needed) = Abilities::needed_for(method, params) else {
            return Answerer::Nobody;
        };
        if self.has_project && *method == Method::ListRoots {
            Answerer::Project
        } else if !self.switched_on.contains(needed) {
            Answerer::Nobody
        } else if self.agent.contains(needed) {
            Answerer::Agent
        } else if self.console.contains(needed) {
            Answerer::Console
        } else {
            Answerer::Nobody
        }
    }
}

#[cfg(test)]
mod tests {
    use protocol::Json;

    use super::Answerer::{Agent, Console, Nobody};
    use super::*;

    #[test]
    fn the_agent_comes_first_and_nobody_gets_what_is_switched_off() {
        let all = Abilities::all();
        let none = Abilities::empty();
        let form = Abilities::FORM;
        let sampling = Abilities::SAMPLING;
        // The abilities are those switched on, the agent's and the console's.
        let cases = [
            (Method::Elicit, "{}", [all, form, all], Agent),
            (Method::Elicit, "{}", [all, none, all], Console),
            (Method::Elicit, "{}", [sampling, all, all], Nobody),
            (
                Method::Elicit,
                r#"{"mode":"url"}"#,
                [all, form, all],
                Console,
            ),
            (Method::Sample, "{}", [all, sampling, none], Agent),
            (Method::Sample, "{}", [all, form, form], Nobody),
            (
                Method::Sample,
                r#"{"tools":[]}"#,
                [all, sampling, all],
                Console,
            ),
            (Method::ListRoots, "{}", [all, none, all], Console),
            (Method::CallTool, "{}", [all, all, all], Nobody),
        ];
        for (method, text, [switched_on, agent, console], expected) in cases {
            let answerers = Answerers {
                switched_on,
                agent,
                console,
                has_project: false,
            };
            let params = Json::from_text(text).unwrap().object().unwrap();
            assert_eq!(
                answerers.choose(&method, &params),
                expected,
                "{method} {text}"
            );
        }
    }
}
