//! Carries out the changes that `reconcile` finds.

use std::sync::Arc;

use indexmap::IndexMap;
use model::api::ServiceState;
use model::{Config, Mirrors, Root, Settings, now_ms};

use super::state::{Applied, Hub};
use crate::ledger::removed_sign_in;
use crate::principal::Principal;
use crate::reconcile::{
    Change, Hints, Lineage, Record, Rename, Roster, WantedServices, diff, project_folders, trace,
    wanted,
};
use crate::service::Service;

impl Hub {
    /// Says that the configuration that is being saved renames a service, which is then known
    /// however else it changes.
    pub fn expect_rename(&self, from: &str, to: &str) {
        *self.expected_rename.lock() = Some(Rename {
            from: from.to_owned(),
            to: to.to_owned(),
        });
    }

    /// A save may be refused, or be only a dry run.
    pub fn end_save(&self) {
        *self.expected_rename.lock() = None;
    }

    /// Starts, restarts and stops what differs, without waiting for any of it. It blocks.
    /// `is_sound` is false while a file cannot be understood.
    pub fn apply(&self, config: &Config, is_sound: bool) {
        let mut ledger = self.ledger.lock();
        let old = self.applied.load_full();
        self.shared.switch_on(&config.mcp.client);
        self.record().configure(&config.activity(is_sound));
        self.use_mirrors(&config.settings.mirrors);
        let known = ledger.update_known_names(config);
        let mut wanted = wanted(
            config,
            &known,
            &self.secrets.load(),
            self.shared.servable(),
            &self.shared.options.folder,
        );

        // A console that starts on a broken file sees no services, but none was removed.
        let lineage = if wanted.is_empty() && old.services.is_empty() && !is_sound {
            Lineage {
                roster: ledger.roster.clone(),
                ..Lineage::default()
            }
        } else {
            self.trace(&ledger.roster, &wanted, &config.settings)
        };
        pin_heirs(&mut wanted, &lineage.roster);
        let changes = diff(&old.wanted, &wanted, &lineage);

        // Services let go of their files before those move, and new ones read theirs afterwards.
        for change in &changes {
            tracing::debug!(?change, "reconciling");
            if let Change::Remove(name) | Change::Rename { from: name, .. } = change {
                retire(&old.services[name]);
            }
        }
        // A service in doubt takes its approvals from another's file, which must be up to date.
        if !lineage.doubts.is_empty() {
            old.services
                .values()
                .for_each(|service| service.store_lists());
        }
        if !lineage.renames.is_empty() {
            let renames = lineage.renames.iter();
            let names: Vec<_> = renames.map(|one| (&*one.from, &*one.to)).collect();
            self.record().rename(&names);
        }
        let removed = lineage.removed.clone();
        ledger.follow(lineage);
        for record in removed {
            // A refresh that is under way must not lose the token that it rotates.
            if let Some(service) = old.services.get(record.name.as_str()) {
                service.credential.take_file(removed_sign_in(&record));
            }
        }
        let services = self.carry_out(&changes, &old, &wanted, &ledger.roster);

        let roots = config.mcp.client.roots.offered();
        if roots != old.roots {
            for (name, service) in &services {
                let is_kept = old
                    .services
                    .get(name)
                    .is_some_and(|old| Arc::ptr_eq(old, service));
                if is_kept && old.wanted[name].launch == wanted[name].launch {
                    follow_roots(service, &old.roots, &roots);
                }
            }
        }
        let Settings { keys, groups, .. } = &config.settings;
        if *keys != old.settings.keys || *groups != old.settings.groups {
            self.waiting.end_allowances();
        }
        self.applied.store(Arc::new(Applied {
            services,
            wanted,
            settings: Arc::new(config.settings.clone()),
            roots,
        }));
        self.release_owners(&config.settings);
        self.shared.offer_changed();
    }

    /// A service that runs has its packages. One that is stuck may be waiting for them.
    fn use_mirrors(&self, mirrors: &Mirrors) {
        if *self.shared.mirrors.swap(Arc::new(mirrors.clone())) == *mirrors {
            return;
        }
        for service in self.services() {
            let status = service.status();
            if status.state != ServiceState::Connected && !status.is_idle() {
                service.restart();
            }
        }
    }

    /// Ends what belonged to a key that is revoked or has expired, or to a project that may no longer be allowed.
    pub(super) fn release_owners(&self, settings: &Settings) {
        let folders = Arc::new(project_folders(settings, &self.shared.options.folder));
        let earlier = self.shared.project_folders.swap(folders.clone());
        let has_lost_folder = earlier.iter().any(|folder| !folders.contains(folder));
        for service in self.services() {
            service.instances.release(|owner| {
                !owner.principal.is_admitted(settings)
                    || has_lost_folder && owner.folder().is_some()
            });
        }
        let is_admitted = |principal: &Principal| principal.is_admitted(settings);
        self.origins.keep_only(is_admitted);
        self.results.keep_only(is_admitted);
        self.waiting.keep_only(is_admitted);
        self.shared.keep_accounts(is_admitted);
    }

    fn trace(&self, roster: &Roster, wanted: &WantedServices, settings: &Settings) -> Lineage {
        let told = self.expected_rename.lock().take();
        let pinned = settings.services.iter().filter(|(_, own)| own.pinned);
        let hints = Hints {
            told: told.as_ref(),
            pinned_names: &pinned.map(|(name, _)| name.as_str()).collect::<Vec<_>>(),
        };
        let records = wanted.iter().map(|(name, service)| Record {
            name: name.to_string(),
            target: service.target.clone(),
            pinned: service.tuning.settings.pinned,
            ..Record::default()
        });
        trace(roster, records.collect(), &hints, now_ms())
    }

    /// Returns the services in file order.
    fn carry_out(
        &self,
        changes: &[Change],
        old: &Applied,
        wanted: &WantedServices,
        roster: &Roster,
    ) -> IndexMap<Arc<str>, Arc<Service>> {
        let start = |name: &str, former: Option<&Service>| {
            let tuning = wanted[name].tuning.clone();
            let record = roster.present.iter().find(|record| record.name == name);
            let former_names = record.map(|record| record.former_names.clone());
            let former_names = former_names.unwrap_or_default();
            let service = Service::start(name, former_names, tuning, former, &self.shared);
            if let Some(launch) = &wanted[name].launch {
                service.instances.run(Some(launch));
            }
            service
        };
        let mut services = old.services.clone();
        for change in changes {
            match change {
                Change::Add(name) => {
                    services.insert(name.clone(), start(name, None));
                }
                Change::Rename { from, to } => {
                    let places = &self.shared.options.places;
                    // Most services have no sandbox, and so no such folder.
                    let _ = std::fs::rename(places.sandbox_of(from), places.sandbox_of(to));
                    services.insert(to.clone(), start(to, Some(&old.services[from])));
                }
                Change::Restart(name) => {
                    services[name].retune(wanted[name].tuning.clone());
                    services[name].instances.run(wanted[name].launch.as_ref());
                }
                Change::Retune(name) => services[name].retune(wanted[name].tuning.clone()),
                Change::Remove(_) => {}
            }
        }
        let in_order = wanted
            .keys()
            .map(|name| (name.clone(), services[name].clone()));
        in_order.collect()
    }
}

/// A project's instance has its folder as its one root.
fn follow_roots(service: &Service, old: &[Root], new: &[Root]) {
    for instance in service.instances.all() {
        if instance.setup.folder().is_none() {
            instance.follow_roots(old, new);
        }
    }
}

fn retire(service: &Service) {
    service.instances.end();
    service.store_lists();
    service.credential.release_file();
}

fn pin_heirs(wanted: &mut WantedServices, roster: &Roster) {
    for record in roster.present.iter().filter(|record| record.inherits_pin) {
        if let Some(service) = wanted.get_mut(record.name.as_str()) {
            let tuning = Arc::make_mut(&mut service.tuning);
            tuning.settings.pinned = true;
            tuning.inherits_pin = true;
        }
    }
}
