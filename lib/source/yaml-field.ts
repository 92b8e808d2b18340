/** A place in a YAML document. It remembers what was read, so that the rest can be reported. */
export class Field {
  readonly file: string;
  readonly path: string;
  readonly #value: unknown;
  readonly #children = new Map<string, Field>();
  #use: 'unread' | 'opened' | 'taken' | 'refused' = 'unread';

  constructor(file: string, value: unknown, path = '') {
    this.file = file;
    this.#value = value;
    this.path = path;
  }

  /** Tools write `""`, `[]` and `{}` for fields that are not set. */
  get isSet(): boolean {
    const value = this.#value;
    return typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : value !== undefined && value !== '';
  }

  get isText(): boolean {
    return typeof this.#value === 'string';
  }

  get isList(): boolean {
    return Array.isArray(this.#value);
  }

  fail(cause: string): never {
    throw new Error(`${this.file}${this.path ? `: ${this.path}` : ''} ${cause}`);
  }

  has(key: string): boolean {
    return Object.hasOwn(this.#mapping(), key);
  }

  at(key: string): Field {
    const label = JSON.stringify(key.slice(0, 80)).slice(1, -1);
    return this.#child(key, this.has(key) ? this.#mapping()[key] : undefined, this.path ? `.${label}` : label);
  }

  entries(): [string, Field][] {
    return Object.keys(this.#mapping()).map((key) => [key, this.at(key)]);
  }

  items(): Field[] {
    if (!this.isSet) return [];
    if (!Array.isArray(this.#value)) this.fail('must be a list; start each entry with "- "');
    return this.#value.map((item, index) => this.#child(String(index), item, `[${index}]`));
  }

  text(): string | undefined {
    this.skip();
    if (typeof this.#value === 'string') return this.#value || undefined;
    return this.isSet ? this.fail('must be text; put the value in quotes') : undefined;
  }

  requiredText(): string {
    return this.text() ?? this.fail('is missing; add it');
  }

  textMap(): Record<string, string> {
    return Object.fromEntries(this.entries().map(([key, field]) => [key, field.text() ?? '']));
  }

  count(): number | undefined {
    const text = this.text();
    if (text === undefined) return undefined;
    return /^\d{1,9}(\.0+)?$/.test(text) ? Number(text) : this.fail('must be a whole number; write one such as 2');
  }

  flag(): boolean | undefined {
    const text = this.text();
    if (text === undefined) return undefined;
    if (!/^(true|yes|on|false|no|off)$/i.test(text)) this.fail('must be a boolean; write true or false');
    return /^(true|yes|on)$/i.test(text);
  }

  /** Marks a field that needs no action, so that it is not reported. */
  skip(): void {
    this.#use = 'taken';
  }

  /** Marks a field that was read and cannot be honoured. */
  refuse(): undefined {
    this.#use = 'refused';
  }

  /** The paths below here that are set and were not honoured. */
  unused(): string[] {
    if (!this.isSet || this.#use === 'taken') return [];
    if (this.#use !== 'opened') return [this.path];
    const children = this.isList ? this.items() : this.entries().map(([, field]) => field);
    return children.flatMap((child) => child.unused());
  }

  #mapping(): Record<string, unknown> {
    if (!this.isSet) return {};
    if (this.isText || this.isList) this.fail('must be a mapping; write it as "key: value" lines');
    return this.#value as Record<string, unknown>;
  }

  #child(key: string, value: unknown, step: string): Field {
    if (this.#use === 'unread') this.#use = 'opened';
    const child = this.#children.get(key) ?? new Field(this.file, value, this.path + step);
    this.#children.set(key, child);
    return child;
  }
}

/** Leaves out properties that are undefined, or an empty list or object. */
export function compact<T extends object>(object: T): T {
  const isEmpty = (value: unknown) =>
    value === undefined || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
  return Object.fromEntries(Object.entries(object).filter(([, value]) => !isEmpty(value))) as T;
}
