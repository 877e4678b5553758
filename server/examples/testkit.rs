//! `testkit` as a program. As an example, it is built whenever this package's tests are.

fn main() -> std::io::Result<()> {
    testkit::run()
}
