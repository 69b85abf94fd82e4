import { expect, test } from "vitest";
import { fileSystemOf, machineWarnings } from "./machine.ts";

const linux = `/dev/vda / ext4 rw 0 0
tmpfs /tmp tmpfs rw 0 0
/dev/sdb /mnt/my\\040disk xfs rw 0 0
`;
const macOs = `/dev/disk3s1s1 on / (apfs, sealed, local)
/dev/disk4s1 on /Volumes/My Disk (exfat, local)
`;

test.each([
  ["/home/data", linux, "ext4"],
  ["/tmp", linux, "tmpfs"],
  ["/tmpfiles", linux, "ext4"],
  ["/mnt/my disk/logs", linux, "xfs"],
  ["/Users/data", macOs, "apfs"],
  ["/Volumes/My Disk/logs", macOs, "exfat"],
  ["/anywhere", "", "unknown"],
])("finds the file system of %s", (path, table, type) => {
  expect(fileSystemOf(path, table)).toBe(type);
});

test("warns on tmpfs", () => {
  const kinds = (fileSystem) =>
    machineWarnings({ fileSystem, kernel: "Linux 6.1" }).map(({ kind }) => kind);
  expect(kinds("tmpfs")).toContain("memory-file-system");
  expect(kinds("ext4")).not.toContain("memory-file-system");
});

test.each([
  ["Darwin 24.0", "smbfs", ["partial-sync"]],
  ["Darwin 24.0", "apfs", []],
  ["Linux 6.1", "nfs4", []],
])(
  "on %s with %s, a run says whether a sync may be less than full",
  (kernel, fileSystem, kinds) => {
    expect(machineWarnings({ kernel, fileSystem }).map(({ kind }) => kind)).toEqual(kinds);
  },
);
