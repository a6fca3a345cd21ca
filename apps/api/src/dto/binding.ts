import type { Type } from '@nestjs/common';
import { validateSync, type ValidationError } from 'class-validator';
import { isJsonObject, type JsonValue, Refusal } from '#protocol';

/** Turns a member's JSON into its property's type. Throws `Refusal`. */
export type Convert = (value: JsonValue, path: string) => unknown;

interface Shape {
  converters: Map<string, Convert>;
  /** Property names, under their own spelling and in lower case. */
  names: Map<string, string>;
  closed: boolean;
}

const shapes = new Map<unknown, Shape>();

function shapeOf(type: unknown): Shape {
  let shape = shapes.get(type);
  if (!shape) {
    const inherited = shapes.get(Object.getPrototypeOf(type));
    shape = { converters: new Map(inherited?.converters), names: new Map(inherited?.names), closed: false };
    shapes.set(type, shape);
  }
  return shape;
}

export function Converted(convert: Convert): PropertyDecorator {
  return (prototype, property) => {
    const { converters, names } = shapeOf(prototype.constructor);
    const name = String(property);
    converters.set(name, convert);
    names.set(name, name).set(name.toLowerCase(), name);
  };
}

/** An unknown member is refused, where other requests ignore it. */
export function Closed(): ClassDecorator {
  return (type) => {
    shapeOf(type).closed = true;
  };
}

export function badMember(path: string, problem: string): Refusal {
  return new Refusal('badRequest', `${path} ${problem}`);
}

/** Fills a DTO as Json.NET would: names match in any case, and the last repeat wins. */
export function convertObject<T extends object>(type: Type<T>, members: JsonValue, path: string): T {
  if (!isJsonObject(members)) throw badMember(path, 'must be an object');
  const { converters, names, closed } = shapeOf(type);
  const given = new Map<string, JsonValue>();
  for (const spelling in members) {
    const name = names.get(spelling) ?? names.get(spelling.toLowerCase());
    if (name) given.set(name, members[spelling] as JsonValue);
    else if (closed) throw unknownMember(path || 'The body', spelling, [...converters.keys()]);
  }
  const dto = new type();
  for (const [name, value] of given) {
    (dto as Record<string, unknown>)[name] = converters.get(name)?.(value, path ? `${path}.${name}` : name);
  }
  return dto;
}

export function bind<T extends object>(type: Type<T>, members: JsonValue): T {
  const dto = convertObject(type, members, '');
  const [error] = validateSync(dto, { stopAtFirstError: true, forbidUnknownValues: false });
  if (error) throw refusalOf(error, error.property);
  return dto;
}

function refusalOf({ children = [], constraints = {} }: ValidationError, path: string): Refusal {
  const [[problem], [child]] = [Object.values(constraints), children];
  if (problem !== undefined || !child) return badMember(path, problem ?? 'is wrong');
  return refusalOf(
    child,
    /^\d/.test(child.property) ? `${path}[${child.property}]` : `${path}.${child.property}`,
  );
}

function unknownMember(path: string, spelling: string, known: string[]): Refusal {
  const reason = `${path} has an unknown member`;
  return new Refusal('badRequest', reason, {
    detail: `${reason}, ${JSON.stringify(spelling.slice(0, 100))}; it takes ${known.join(', ')}`,
  });
}
