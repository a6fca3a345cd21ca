import { Flag, Ignored, Text } from './members';

export class CallRequest {
  @Text('Names the user. `Authorization: Bearer` does the same.')
  ApiKey?: string;

  @Flag("`true`: the user's own values, kept until deleted. `false`: the browser session's.", false)
  SavePerUser?: boolean;

  @Ignored("Ignored. Pleasanter's clients send it.")
  ApiVersion?: unknown;

  @Text("Pleasanter's form token, for callers with its login cookie while `TokenCheck` is on.")
  Token?: string;
}
