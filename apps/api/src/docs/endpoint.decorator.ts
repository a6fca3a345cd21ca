import { applyDecorators, Controller, HttpCode, Post, type Type, UseGuards } from '@nestjs/common';
import { ApiBearerAuth, ApiBody, ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import { CallGuard } from '../calls/call.guard';
import { COMMON_REFUSALS, type Members, refusalSchema, successSchema } from './schemas';

export interface EndpointDescription {
  summary: string;
  description: string;
  request: Type;
  /** Bodies that run as they stand under "Try it out", by title. */
  examples: Record<string, object>;
  response?: Members;
  /** Beyond those that any call may get. */
  refusals?: Record<number, string>;
}

export function CallController(section: string): ClassDecorator {
  return applyDecorators(Controller('api/sessions'), UseGuards(CallGuard), ApiTags(section), ApiBearerAuth());
}

/** Routes a call and documents it. */
export function Endpoint(name: string, endpoint: EndpointDescription): MethodDecorator {
  const { summary, description, request, examples, response, refusals } = endpoint;
  return applyDecorators(
    Post(name),
    HttpCode(200),
    ApiOperation({ operationId: name, summary, description }),
    ApiBody({
      type: request,
      examples: Object.fromEntries(Object.entries(examples).map(([title, value]) => [title, { value }])),
    }),
    ApiResponse({ status: 200, description: 'Done. A write is on disk.', schema: successSchema(response) }),
    ...Object.entries({ ...COMMON_REFUSALS, ...refusals }).map(([status, when]) =>
      ApiResponse({ status: Number(status), description: when, schema: refusalSchema(Number(status)) }),
    ),
  );
}
