// OpenWire, ActiveMQ's own protocol: version 12, in its loose encoding and without its cache.
//
// It is the only one of ActiveMQ's protocols that can remove a queue or acknowledge many messages at
// once, and Node has no client for it. A frame is a length, a type, and that type's fields in a fixed order:
//
//   int32 length │ byte type │ field │ field │ …
//
// Numbers are big-endian. Any other field begins with a byte that says whether it is there.

export const VERSION = 12;

type Kind = "boolean" | "byte" | "int" | "long" | "string" | "bytes" | "object" | "array" | "error";
type Layout = { code: number; fields: Record<string, Kind | "magic"> };

const COMMAND = { commandId: "int", responseRequired: "boolean" } as const;

/** From the marshallers in org.apache.activemq.openwire.v12. The order of the fields is the format. */
const LAYOUTS = {
  wireFormatInfo: { code: 1, fields: { magic: "magic", version: "int", properties: "bytes" } },
  connectionInfo: {
    code: 3,
    fields: {
      ...COMMAND,
      connectionId: "object",
      clientId: "string",
      password: "string",
      userName: "string",
      brokerPath: "array",
      brokerMasterConnector: "boolean",
      manageable: "boolean",
      clientMaster: "boolean",
      faultTolerant: "boolean",
      failoverReconnect: "boolean",
      clientIp: "string",
    },
  },
  sessionInfo: { code: 4, fields: { ...COMMAND, sessionId: "object" } },
  consumerInfo: {
    code: 5,
    fields: {
      ...COMMAND,
      consumerId: "object",
      browser: "boolean",
      destination: "object",
      prefetchSize: "int",
      maximumPendingMessageLimit: "int",
      dispatchAsync: "boolean",
      selector: "string",
      clientId: "string",
      subscriptionName: "string",
      noLocal: "boolean",
      exclusive: "boolean",
      retroactive: "boolean",
      priority: "byte",
      brokerPath: "array",
      additionalPredicate: "object",
      networkSubscription: "boolean",
      optimizedAcknowledge: "boolean",
      noRangeAcks: "boolean",
      networkConsumerPath: "array",
    },
  },
  producerInfo: {
    code: 6,
    fields: {
      ...COMMAND,
      producerId: "object",
      destination: "object",
      brokerPath: "array",
      dispatchAsync: "boolean",
      windowSize: "int",
    },
  },
  transactionInfo: {
    code: 7,
    fields: { ...COMMAND, connectionId: "object", transactionId: "object", operation: "byte" },
  },
  destinationInfo: {
    code: 8,
    fields: {
      ...COMMAND,
      connectionId: "object",
      destination: "object",
      operation: "byte",
      timeout: "long",
      brokerPath: "array",
    },
  },
  shutdownInfo: { code: 11, fields: COMMAND },
  removeInfo: {
    code: 12,
    fields: { ...COMMAND, objectId: "object", lastDeliveredSequenceId: "long" },
  },
  connectionError: { code: 16, fields: { ...COMMAND, exception: "error", connectionId: "object" } },
  messageDispatch: {
    code: 21,
    fields: {
      ...COMMAND,
      consumerId: "object",
      destination: "object",
      message: "object",
      redeliveryCounter: "int",
    },
  },
  messageAck: {
    code: 22,
    fields: {
      ...COMMAND,
      destination: "object",
      transactionId: "object",
      consumerId: "object",
      ackType: "byte",
      firstMessageId: "object",
      lastMessageId: "object",
      messageCount: "int",
      poisonCause: "error",
    },
  },
  bytesMessage: {
    code: 24,
    fields: {
      ...COMMAND,
      producerId: "object",
      destination: "object",
      transactionId: "object",
      originalDestination: "object",
      messageId: "object",
      originalTransactionId: "object",
      groupId: "string",
      groupSequence: "int",
      correlationId: "string",
      persistent: "boolean",
      expiration: "long",
      priority: "byte",
      replyTo: "object",
      timestamp: "long",
      jmsType: "string",
      content: "bytes",
      properties: "bytes",
      dataStructure: "object",
      targetConsumerId: "object",
      compressed: "boolean",
      redeliveryCounter: "int",
      brokerPath: "array",
      arrival: "long",
      userId: "string",
      receivedByBridge: "boolean",
      droppable: "boolean",
      cluster: "array",
      brokerInTime: "long",
      brokerOutTime: "long",
      isFirstOfGroup: "boolean",
    },
  },
  response: { code: 30, fields: { ...COMMAND, correlationId: "int" } },
  exceptionResponse: { code: 31, fields: { ...COMMAND, correlationId: "int", exception: "error" } },
  queue: { code: 100, fields: { name: "string" } },
  messageId: {
    code: 110,
    fields: { text: "string", producerId: "object", sequence: "long", brokerSequence: "long" },
  },
  transactionId: { code: 111, fields: { value: "long", connectionId: "object" } },
  connectionId: { code: 120, fields: { value: "string" } },
  sessionId: { code: 121, fields: { connection: "string", value: "long" } },
  consumerId: { code: 122, fields: { connection: "string", session: "long", value: "long" } },
  producerId: { code: 123, fields: { connection: "string", value: "long", session: "long" } },
  brokerId: { code: 124, fields: { value: "string" } },
} as const satisfies Record<string, Layout>;

type Type = keyof typeof LAYOUTS;

interface Values {
  magic: never;
  boolean: boolean;
  byte: number;
  int: number;
  long: number;
  string: string;
  bytes: Buffer;
  object: Structure;
  array: Structure[];
  error: string;
}

type FieldsOf<Fields extends Layout["fields"]> = { [Name in keyof Fields]?: Values[Fields[Name]] };

/** A field that is left out is null, 0 or false. */
export type Structure<Some extends Type = Type> = {
  [Each in Some]: { type: Each } & FieldsOf<(typeof LAYOUTS)[Each]["fields"]>;
}[Some];

const MAGIC = "ActiveMQ";
const LENGTH_BYTES = 4;
const HIGH_WORD = 2 ** 32;

const FORMATS = Object.entries<Layout>(LAYOUTS).map(([type, { code, fields }]) => ({
  type,
  code,
  fields: Object.entries(fields),
}));
const BY_TYPE = new Map(FORMATS.map((format) => [format.type, format]));
const BY_CODE = new Map(FORMATS.map((format) => [format.code, format]));

/** Gathers frames, so that a batch leaves in one write. */
export class FrameWriter {
  #buffer = Buffer.allocUnsafe(2 ** 16);
  #start = 0;
  #end = 0;

  add(command: Structure): void {
    this.#reserve(LENGTH_BYTES);
    const before = this.#end - this.#start;
    this.#end += LENGTH_BYTES;
    this.#structure(command);
    const at = this.#start + before;
    this.#buffer.writeInt32BE(this.#end - at - LENGTH_BYTES, at);
  }

  /** The frames since the last call. Their bytes are never used again. */
  take(): Buffer {
    const frames = this.#buffer.subarray(this.#start, this.#end);
    this.#start = this.#end;
    return frames;
  }

  #structure(structure: Structure): void {
    const { code, fields } = BY_TYPE.get(structure.type)!;
    this.#field("byte", code);
    for (const [name, kind] of fields) {
      this.#field(kind, (structure as Record<string, unknown>)[name]);
    }
  }

  #field(kind: Kind | "magic", value: unknown): void {
    this.#reserve(8);
    const buffer = this.#buffer;
    const number = (value ?? 0) as number;
    if (kind === "boolean" || kind === "byte") buffer[this.#end++] = Number(number);
    else if (kind === "int") this.#end = buffer.writeInt32BE(number, this.#end);
    else if (kind === "long") {
      buffer.writeInt32BE(Math.floor(number / HIGH_WORD), this.#end);
      this.#end = buffer.writeUInt32BE(number >>> 0, this.#end + 4);
    } else if (kind === "magic") this.#end += buffer.write(MAGIC, this.#end);
    else {
      buffer[this.#end++] = Number(value !== undefined);
      if (value === undefined) return;
      if (kind === "object") this.#structure(value as Structure);
      else if (kind === "string") this.#sized(2, javaText(value as string));
      else if (kind === "bytes") this.#sized(4, value as Buffer);
      else throw new Error(`a client sends no ${kind}`);
    }
  }

  #sized(lengthBytes: number, bytes: Buffer): void {
    this.#reserve(lengthBytes + bytes.length);
    this.#end = this.#buffer.writeUIntBE(bytes.length, this.#end, lengthBytes);
    this.#buffer.set(bytes, this.#end);
    this.#end += bytes.length;
  }

  #reserve(bytes: number): void {
    if (this.#end + bytes <= this.#buffer.length) return;
    const waiting = this.take();
    this.#buffer = Buffer.allocUnsafe(Math.max(2 ** 16, 2 * (waiting.length + bytes)));
    this.#start = 0;
    this.#end = waiting.copy(this.#buffer);
  }
}

/** Java's modified UTF-8, which encodes each half of a surrogate pair by itself. A password may have one. */
function javaText(text: string): Buffer {
  const plain = Buffer.from(text);
  if (plain.length === text.length) return plain;
  return Buffer.from(
    text.split("").flatMap((unit) => {
      const code = unit.charCodeAt(0);
      if (code < 0x800) return [...Buffer.from(unit)];
      return [0xe0 | (code >> 12), 0x80 | ((code >> 6) & 0x3f), 0x80 | (code & 0x3f)];
    }),
  );
}

/** Cuts what a socket gives into commands, and passes over the types that a client may ignore. */
export class FrameReader {
  #chunks: Buffer[] = [];
  #heldBytes = 0;
  #neededBytes = 0;
  #hasGreeted = false;
  #buffer: Buffer = Buffer.alloc(0);
  #at = 0;

  read(chunk: Buffer): Structure[] {
    this.#chunks.push(chunk);
    this.#heldBytes += chunk.length;
    if (this.#heldBytes < this.#neededBytes) return [];
    const buffer = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    const commands: Structure[] = [];
    let start = 0;
    this.#buffer = buffer;
    this.#neededBytes = 0;
    while (start + LENGTH_BYTES < buffer.length) {
      const code = buffer[start + LENGTH_BYTES]!;
      if (!this.#hasGreeted && code !== LAYOUTS.wireFormatInfo.code) throw notOpenWire();
      const end = start + LENGTH_BYTES + buffer.readUInt32BE(start);
      if (end > buffer.length) {
        this.#neededBytes = end - start;
        break;
      }
      this.#hasGreeted = true;
      this.#at = start + LENGTH_BYTES;
      if (BY_CODE.has(code)) commands.push(this.#structure());
      start = end;
    }
    this.#chunks = start === buffer.length ? [] : [buffer.subarray(start)];
    this.#heldBytes = buffer.length - start;
    return commands;
  }

  #structure(): Structure {
    const code = this.#buffer[this.#at++]!;
    const format = BY_CODE.get(code);
    if (format === undefined) throw new Error(`it sent something unexpected, of type ${code}`);
    const structure: Record<string, unknown> = { type: format.type };
    for (const [name, kind] of format.fields) structure[name] = this.#field(kind);
    return structure as Structure;
  }

  #field(kind: Kind | "magic"): unknown {
    if (kind === "boolean") return this.#number(1) !== 0;
    if (kind === "byte") return this.#number(1);
    if (kind === "int") return this.#number(4);
    if (kind === "long") return this.#number(4) * HIGH_WORD + (this.#number(4) >>> 0);
    if (kind === "magic") {
      if (this.#bytes(MAGIC.length).toString() !== MAGIC) throw notOpenWire();
      return undefined;
    }
    if (this.#number(1) === 0) return undefined;
    if (kind === "object") return this.#structure();
    if (kind === "string") return this.#bytes(this.#number(2) & 0xffff).toString();
    if (kind === "bytes") return this.#bytes(this.#number(4));
    if (kind === "array")
      return Array.from({ length: this.#number(2) }, () => this.#field("object"));
    const [javaClass, message] = [this.#field("string"), this.#field("string")];
    return `${String(javaClass)}: ${String(message)}`;
  }

  #number(length: number): number {
    return this.#buffer.readIntBE((this.#at += length) - length, length);
  }

  #bytes(length: number): Buffer {
    return this.#buffer.subarray(this.#at, (this.#at += length));
  }
}

function notOpenWire(): Error {
  return new Error("it does not speak OpenWire, which ActiveMQ Classic usually does on port 61616");
}

const STRING_PROPERTY = 9;
const BOOLEAN_PROPERTY = 1;

/**
 * A client's first frame. An option that it does not name is off for both sides: the tight encoding,
 * the cache, stack traces and keep-alive messages.
 */
export function greeting(): Structure {
  const name = "TcpNoDelayEnabled";
  const properties = [0, 0, 0, 1, 0, name.length, ...Buffer.from(name), BOOLEAN_PROPERTY, 1];
  return { type: "wireFormatInfo", version: VERSION, properties: Buffer.from(properties) };
}

/** The release that a broker names in its greeting, such as 6.3.3. */
export function releaseIn({ properties }: Structure<"wireFormatInfo">): string | null {
  const key = Buffer.from([...Buffer.from("ProviderVersion"), STRING_PROPERTY]);
  const found = properties?.indexOf(key) ?? -1;
  if (properties === undefined || found < 0) return null;
  const at = found + key.length;
  return properties.toString("utf8", at + 2, at + 2 + properties.readUInt16BE(at));
}
