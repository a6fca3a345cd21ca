import { applyDecorators, type Type } from '@nestjs/common';
import { ApiProperty, type ApiPropertyOptions } from '@nestjs/swagger';
import { IsInt, IsOptional, Max, Min, ValidateBy, ValidateNested } from 'class-validator';
import { asBoolean, asNumber, asText, keyProblem, LIMITS, valueProblem } from '#protocol';
import { badMember, type Convert, Converted, convertObject } from './binding';

// Each decorator says three things about a member: how JSON becomes it, what is valid, and how it is documented.

type Problem = (value: unknown, dto: object) => string | undefined;

/** A class-validator rule from a function that names what is wrong. */
export function Rule(problem: Problem): PropertyDecorator {
  return ValidateBy({
    name: problem.name,
    validator: {
      validate: (value, context) => problem(value, context?.object ?? {}) === undefined,
      defaultMessage: (context) => problem(context?.value, context?.object ?? {}) ?? '',
    },
  });
}

function refuse(path: string, expected: string): never {
  throw badMember(path, `must be ${expected}`);
}

const toText: Convert = (value, path) => asText(value) ?? refuse(path, 'a string');
const toFlag: Convert = (value, path) => asBoolean(value) ?? refuse(path, 'true or false');
const toNumber: Convert = (value, path) => asNumber(value) ?? refuse(path, 'a number');

function member(convert: Convert, api: ApiPropertyOptions, ...rules: PropertyDecorator[]): PropertyDecorator {
  const nullable = api.nullable ?? !api.required;
  return applyDecorators(
    Converted((value, path) =>
      value === null && (nullable || api.required) ? undefined : convert(value, path),
    ),
    ApiProperty({ required: false, ...api, nullable: nullable || undefined } as ApiPropertyOptions),
    ...(rules.length > 0 && !api.required ? [IsOptional()] : []),
    ...rules,
  );
}

export function Text(description: string, problem?: Problem, required = false): PropertyDecorator {
  return member(toText, { type: String, description, required }, ...(problem ? [Rule(problem)] : []));
}

export function StorableKey(description: string): PropertyDecorator {
  const api = { type: String, description, required: true, minLength: 1, maxLength: LIMITS.keyLength };
  return member(toText, api, Rule(keyProblem));
}

export function StorableValue(description: string): PropertyDecorator {
  return member(toText, { type: String, description, required: true, minLength: 1 }, Rule(valueProblem));
}

export function Flag(description: string, nullable = true): PropertyDecorator {
  return member(toFlag, { type: Boolean, description, nullable, default: false });
}

interface Range {
  min: number;
  max: number;
  default?: number;
}

function inRange({ min, max }: Range): PropertyDecorator[] {
  const message = `must be from ${min} to ${max}`;
  return [Min(min, { message }), Max(max, { message })];
}

export function Seconds(description: string, range: Range): PropertyDecorator {
  const api = { type: Number, description, minimum: range.min, maximum: range.max, default: range.default };
  return member(toNumber, api, ...inRange(range));
}

export function Count(description: string, range: Range): PropertyDecorator {
  const api = {
    type: 'integer',
    description,
    minimum: range.min,
    maximum: range.max,
    default: range.default,
  } as const;
  return member(toNumber, api, IsInt({ message: 'must be a whole number' }), ...inRange(range));
}

/** The length is checked before any item is looked at. */
function listOf(convertItem: Convert, maxItems: number): Convert {
  return (value, path) => {
    if (!Array.isArray(value)) refuse(path, 'an array');
    if (value.length > maxItems) throw badMember(path, `has ${value.length} items; the limit is ${maxItems}`);
    return value.map((item, index) => convertItem(item, `${path}[${index}]`));
  };
}

export function Texts(description: string, maxItems: number, problem?: Problem): PropertyDecorator {
  return member(
    listOf(toText, maxItems),
    { type: [String], description, maxItems },
    ...(problem ? [Rule(problem)] : []),
  );
}

export function Objects(description: string, maxItems: number, type: Type<object>): PropertyDecorator {
  const convert = listOf((item, path) => convertObject(type, item, path), maxItems);
  return member(convert, { type: [type], description, maxItems }, ValidateNested({ each: true }));
}

export function Ignored(description: string): PropertyDecorator {
  return member(() => undefined, {
    description,
    nullable: false,
    oneOf: [{ type: 'number' }, { type: 'string' }],
  });
}
