// Seeded sequences of form edits, second-tab edits and hand edits, with real servers running.
// After each step the file must be, byte for byte, the acknowledged changes and no other.
import type { Page } from "@playwright/test";
import { button, catchUp, expect, field, isWrite, link, signIn, test } from "../support/fixtures";
import { type World, nodeProgram } from "../support/world";

const SEEDS = process.env.SEEDS?.split(",").map(Number) ?? [1, 2, 3];
const STEPS = 45;
const PROGRAM = nodeProgram("server-memory");

/** The fields that everyone edits: the input's label, and what a conflict in it is called. */
const FIELDS = {
  tag: { label: `Argument ${PROGRAM.length + 1}`, conflict: "Arguments" },
  variable: { label: "Variable 1: value", conflict: "Environment variables › NOTE" },
  timeout: { label: "Read timeout (s)", conflict: "Read timeout (s)" },
};
type FieldName = keyof typeof FIELDS;
const FIELD_NAMES = Object.keys(FIELDS) as FieldName[];

interface Service extends Record<FieldName, string> {
  heading: string;
  name: string;
  enabled: boolean;
  appended: string[];
}

function spelled({ heading, name, enabled, tag, appended, variable, timeout }: Service): string {
  const args = [...PROGRAM, tag, "--", ...appended].map((argument) => `"${argument}"`).join(", ");
  return `${heading}[[mcp.servers]]\nname = "${name}"\nenabled = ${enabled}\ntransport = "stdio"\ncommand = "node"
args = [${args}]\nenv = { NOTE = "${variable}" }\nread_timeout_seconds = ${timeout}\n`;
}

/** What the file should hold, and three parties that change it. */
class Run {
  services: Service[];
  private outside = 0;
  private counter = 1000;
  /** The service whose form the first tab has open. */
  private opened: Service;
  private typed = new Map<FieldName, string>();
  private typedName?: string;
  /** Fields that someone else changed since they were typed into, and since the form was last up to date. */
  private clashing = new Set<FieldName>();
  private perhapsStale = new Set<FieldName>();

  constructor(
    private seed: number,
    private readonly world: World,
    private readonly form: Page,
    private readonly other: Page,
  ) {
    this.services = [this.newService(), this.newService(), this.newService()];
    this.opened = this.services[0];
  }

  get file(): string {
    return `[bot]\ncount = ${this.outside} # not ours\n\n[mcp]\n\n${this.services.map(spelled).join("\n")}\n[chat]\nx = 1\n`;
  }

  async start(): Promise<void> {
    await this.world.start(this.file);
    await signIn(this.other, this.world, "/plugins/mcp");
    await signIn(this.form, this.world);
    await this.open(this.opened);
  }

  async step(): Promise<void> {
    const inForm = [this.type, this.type, this.type, this.typeName, this.saveForm, this.saveForm, this.openAnother];
    const inOtherTab = [this.toggle, this.move, this.editInOtherTab, this.remove];
    const byHand = [this.editByHand, this.editByHand, this.appendByHand, this.addByHand, this.renameByHand];
    const action = this.pick([...inForm, ...inOtherTab, ...byHand]);

    await test.step(action.name, () => action.call(this));
  }

  async saveForm(): Promise<void> {
    await button(this.form, "Save and apply").click();
    const refusal = this.form.getByText("First choose which change to keep");
    await expect(this.form.getByRole("dialog").or(refusal)).toBeVisible();
    const wasRefused = await refusal.isVisible();
    for (const name of FIELD_NAMES) await this.settle(name);
    if (wasRefused) await button(this.form, "Save and apply").click();
    await this.confirm(this.form, "Save");
    for (const [name, value] of this.typed) this.opened[name] = value;
    this.opened.name = this.typedName ?? this.opened.name;
    this.forgetTyping();
    await expect(this.form.getByRole("heading", { level: 1 })).toHaveText(this.opened.name);
    await expect(this.form.getByText("Unsaved changes")).toBeHidden();
  }

  /** A clash must be asked about. So may a field that was typed into before the form had followed the file. */
  private async settle(name: FieldName): Promise<void> {
    const conflict = field(this.form, `Conflict in ${FIELDS[name].conflict}`);
    if (!this.typed.has(name) || !this.perhapsStale.has(name)) await expect(conflict).toBeHidden();
    if (this.clashing.has(name)) await expect(conflict).toBeVisible();
    if (await conflict.isHidden()) return;
    const side = this.pick(["Keep mine", "Use the file's"]);
    await button(conflict, side).click();
    if (side !== "Keep mine") this.typed.delete(name);
  }

  private async type(): Promise<void> {
    const name = this.pick(FIELD_NAMES);
    const value = this.unique();
    await field(this.form, FIELDS[name].label).fill(value);
    this.typed.set(name, value);
  }

  private async typeName(): Promise<void> {
    this.typedName = this.newName();
    await field(this.form, "Name").fill(this.typedName);
  }

  private async openAnother(): Promise<void> {
    await this.saveForm();
    await link(this.form, "Back to plugin extensions").click();
    await this.open(this.pick(this.services));
  }

  private async open(service: Service): Promise<void> {
    await catchUp(this.form, this.world);
    await this.form.getByText(service.name, { exact: true }).click();
    await this.form.getByText("Advanced settings").click();
    this.opened = service;
  }

  private async toggle(): Promise<void> {
    const service = this.pick(this.services);
    await catchUp(this.other, this.world);
    const control = this.other.getByRole("switch", { name: `Enable ${service.name}`, exact: true });
    await expect(control).toBeChecked({ checked: service.enabled });
    await control.click();
    service.enabled = !service.enabled;
    await expect(control).toBeChecked({ checked: service.enabled });
  }

  private async move(): Promise<void> {
    const lower = 1 + this.below(this.services.length - 1);
    const names = this.other.getByRole("listitem").locator("a.name");
    await catchUp(this.other, this.world);
    await expect(names).toHaveText(this.services.map(({ name }) => name));
    await button(this.other, `Move ${this.services[lower].name} up`).click();
    this.services.splice(lower - 1, 0, ...this.services.splice(lower, 1));
    await expect(names).toHaveText(this.services.map(({ name }) => name));
  }

  private async editInOtherTab(): Promise<void> {
    const service = this.pickMostlyOpened();
    const name = this.pick(FIELD_NAMES);
    await catchUp(this.other, this.world);
    await link(this.other, service.name).click();
    await this.other.getByText("Advanced settings").click();
    await field(this.other, FIELDS[name].label).fill(this.change(service, name));
    await button(this.other, "Save and apply").click();
    await this.confirm(this.other, "Save");
    await expect(this.other.getByText("Unsaved changes")).toBeHidden();
    await link(this.other, "Manage services").click();
  }

  private async remove(): Promise<void> {
    if (this.services.length < 3) return this.addByHand();
    const service = this.pick(this.services.filter((each) => each !== this.opened));
    await catchUp(this.other, this.world);
    await button(this.other, `Delete service ${service.name}`).click();
    await this.confirm(this.other, "Delete service");
    this.services.splice(this.services.indexOf(service), 1);
    await expect(link(this.other, service.name)).toBeHidden();
  }

  private async editByHand(): Promise<void> {
    this.change(this.pickMostlyOpened(), this.pick(FIELD_NAMES));
    this.writeByHand();
  }

  private async appendByHand(): Promise<void> {
    this.pickMostlyOpened().appended.push(this.unique());
    this.writeByHand();
  }

  private async addByHand(): Promise<void> {
    if (this.services.length < 5) this.services.splice(this.below(this.services.length), 0, this.newService());
    this.writeByHand();
  }

  /** A page follows a rename by hand only if it sees that apart from other changes to the entry. */
  private async renameByHand(): Promise<void> {
    if (this.typedName) return this.appendByHand();
    await catchUp(this.form, this.world);
    this.pickMostlyOpened().name = this.newName();
    this.writeByHand();
    await catchUp(this.form, this.world);
    await expect(this.form.getByRole("heading", { level: 1 })).toHaveText(this.opened.name);
  }

  private writeByHand(): void {
    this.outside += 1;
    this.world.write("bot_config.toml", this.file);
  }

  /** Notes someone else's change of a field, and returns its new value. */
  private change(service: Service, name: FieldName): string {
    if (service === this.opened) {
      this.perhapsStale.add(name);
      if (this.typed.has(name)) this.clashing.add(name);
    }
    return (service[name] = this.unique());
  }

  private async confirm(page: Page, name: string): Promise<void> {
    const acknowledged = page.waitForResponse((response) => response.ok() && isWrite(response.request()));
    await button(page.getByRole("dialog"), name).click();
    await acknowledged;
  }

  private forgetTyping(): void {
    this.typed.clear();
    this.clashing.clear();
    this.perhapsStale.clear();
    this.typedName = undefined;
  }

  private newService(): Service {
    const values = { tag: this.unique(), variable: this.unique(), timeout: this.unique() };
    return { heading: `# Note ${this.unique()}\n`, name: this.newName(), enabled: true, appended: [], ...values };
  }

  private newName(): string {
    return this.pick(["plain-", "acme/", "天气 ", "50% "]) + this.unique();
  }

  private unique(): string {
    return String((this.counter += 1));
  }

  private pickMostlyOpened(): Service {
    return this.pick([this.opened, this.opened, this.pick(this.services)]);
  }

  private pick<T>(choices: T[]): T {
    return choices[this.below(choices.length)];
  }

  /** The minimal standard generator of Park and Miller. */
  private below(limit: number): number {
    this.seed = (this.seed * 48271) % 2147483647;
    return this.seed % limit;
  }
}

for (const seed of SEEDS) {
  test(`the file holds every acknowledged change and no other, seed ${seed}`, async ({ page, secondTab, world }) => {
    const run = new Run(seed, world, page, secondTab);
    await run.start();
    for (let step = 0; step < STEPS; step++) {
      await run.step();
      expect(world.read(), `after step ${step}`).toBe(run.file);
    }
    await run.saveForm();
    expect(world.read()).toBe(run.file);

    const states = async () => (await world.api<{ services: { state: string }[] }>("GET", "/state")).services;
    const expected = run.services.map(({ enabled }) => (enabled ? "connected" : "disabled"));
    await expect.poll(async () => (await states()).map(({ state }) => state)).toEqual(expected);
  });
}
