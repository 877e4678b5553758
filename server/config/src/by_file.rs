//! One of something for each of the files.

use std::ops::{Index, IndexMut};

use model::File;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ByFile<T> {
    pub config: T,
    pub services: T,
    pub settings: T,
}

impl<T> ByFile<T> {
    pub fn new(mut make: impl FnMut(File) -> T) -> Self {
        Self {
            config: make(File::Config),
            services: make(File::Services),
            settings: make(File::Settings),
        }
    }
}

impl<T> Index<File> for ByFile<T> {
    type Output = T;

    fn index(&self, file: File) -> &T {
        match file {
            File::Config => &self.config,
            File::Services => &self.services,
            File::Settings => &self.settings,
        }
    }
}

impl<T> IndexMut<File> for ByFile<T> {
    fn index_mut(&mut self, file: File) -> &mut T {
        match file {
            File::Config => &mut self.config,
            File::Services => &mut self.services,
            File::Settings => &mut self.settings,
        }
    }
}
