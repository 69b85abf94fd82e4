// One connection to MySQL. Its protocol takes a statement at a time, so work waits its turn here.

import { connect } from "node:net";
import type { Connection, ExecuteValues } from "mysql2/promise";
import { invalid } from "../../../errors.ts";
import type { ServerAddress } from "../definition.ts";
import { serverFailure } from "../numbered-partition.ts";

/** Each size of batch is a statement of its own, and the server has a limit for all its clients together. */
const MOST_PREPARED = 200;

export type Statement = [sql: string, values: ExecuteValues[]];

export class Session {
  readonly #connection: Connection;
  /** Once it has failed, all later work does, so that no batch is committed after one that was lost. */
  #last: Promise<unknown> = Promise.resolve();

  static async open(address: ServerAddress, timeoutMs: number): Promise<Session> {
    const { host, port, tls, username, password, path } = address;
    if (path === "")
      throw invalid("a mysql URL must end with a database, in which loglab may make tables");
    const { createConnection } = await import("mysql2/promise");
    const connection = await createConnection({
      host,
      port,
      user: username,
      password,
      database: path,
      ...(tls && {
        ssl: { ...tls, verifyIdentity: true },
        // mysql2 does not tell TLS of a host that is an IP address. Node then goes by this field, or else "localhost".
        stream: () => Object.assign(connect({ host, port, noDelay: true }), { _host: host }),
      }),
      connectTimeout: timeoutMs,
      rowsAsArray: true,
      maxPreparedStatements: MOST_PREPARED,
      // It would record a stack trace for every statement.
      trace: false,
    }).catch(rethrow);
    return new Session(connection);
  }

  private constructor(connection: Connection) {
    this.#connection = connection;
    // The next statement fails, and says so.
    connection.on("error", () => {});
  }

  /** For a statement that is not worth preparing. */
  query<Row>(sql: string): Promise<Row[]> {
    return this.#inTurn(async () => (await this.#connection.query(sql))[0] as Row[]);
  }

  execute<Row>(...[sql, values]: Statement): Promise<Row[]> {
    return this.#inTurn(async () => (await this.#connection.execute(sql, values))[0] as Row[]);
  }

  transact(statements: readonly Statement[]): Promise<unknown> {
    if (statements.length === 1) return this.execute(...statements[0]!);
    return this.#inTurn(async () => {
      await this.#connection.beginTransaction();
      for (const [sql, values] of statements) await this.#connection.execute(sql, values);
      await this.#connection.commit();
    });
  }

  /** Says goodbye, since a server counts and logs connections that just end. */
  async close(): Promise<void> {
    await this.#last.catch(() => {});
    await this.#connection.end().catch(() => this.#connection.destroy());
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#last.then(() => work().catch(rethrow));
    this.#last = result;
    return result;
  }
}

export async function withSession<Result>(
  address: ServerAddress,
  timeoutMs: number,
  use: (session: Session) => Promise<Result>,
): Promise<Result> {
  const session = await Session.open(address, timeoutMs);
  return use(session).finally(() => session.close());
}

function rethrow(error: unknown): never {
  throw serverFailure("mysql", error);
}
