/** Tells an error's kind from its words, and says what to do about it. */
import { anyOf } from "./any-of.ts";
import type { Kind } from "./sign.ts";

interface Cause {
  kind: Kind;
  transient: boolean;
  hint: string | undefined;
}

const HINTS: Record<Kind, string | undefined> = {
  ApplicationError: undefined,
  BadConfiguration: "Check the command's arguments, environment variables and configuration files.",
  BuildFailure: "Run the same build on the same commit, and mend the first error that it reports.",
  Crash: "The program crashed. Its stack trace shows where; check what changed in its code or its input.",
  Credentials: "Check that the credentials are present, current, and meant for this service.",
  DiskFull: "Free some space, or give the pod a larger volume or more ephemeral storage.",
  FileNotFound:
    "Check its name or path, and that whatever makes it has run. For a file, check the mounts and the working directory.",
  GpuOutOfMemory: "The GPU's memory ran out, not the container's. Use a smaller batch or model, or a larger GPU.",
  MissingDependency: "Add the missing package or program to the image, or correct its name or version.",
  Network: "Check that the other service is up, and that its address, its port and the network policies are right.",
  OutOfMemory: "The program could not get more memory. Have it hold less at once, or raise the container's limit.",
  Permission: "Check what the pod's user or service account is allowed to do with this file or resource.",
  TestFailure: "Run that test alone on the same commit. If it passes, it is flaky or depends on its surroundings.",
};

const cause = (kind: Kind, pattern: RegExp, more: Partial<Cause> = {}): Cause & { pattern: RegExp } => ({
  kind,
  pattern,
  transient: false,
  hint: HINTS[kind],
  ...more,
});

/** The first that matches counts, so the particular come before the general. */
const CAUSES = [
  cause(
    "GpuOutOfMemory",
    anyOf(
      /(?:CUDA|HIP|GPU|MPS)[\w :]{0,20}out of memory|CUDA_ERROR_OUT_OF_MEMORY|CU\w{3,4}_STATUS_ALLOC_FAILED/i,
      /OOM when allocating tensor|RESOURCE_EXHAUSTED: Out of memory|cudaErrorMemoryAllocation/i,
    ),
  ),
  cause(
    "OutOfMemory",
    anyOf(
      /DataLoader worker.{0,60}Bus error|(?:insufficient|out of) shared memory(?!$)/i,
      /unable to (?:write to file|allocate shared memory).{0,8}<\/torch_|shared memory segment.{0,80}No space/i,
    ),
    {
      hint: "Shared memory ran out, which is only 64 MiB by default. Mount an emptyDir with medium: Memory at /dev/shm.",
    },
  ),
  cause("OutOfMemory", /unable to create (?:new )?native thread|can't start new thread/, {
    hint: "No more threads could be started. Use fewer, or check the pod's limits on processes and memory.",
  }),
  cause("OutOfMemory", /OutOfMemoryError: (?:Metaspace|Compressed class|PermGen|Direct buffer|Cannot reserve)/, {
    hint: "The JVM reached a limit of its own outside the heap. Raise -XX:MaxMetaspaceSize or -XX:MaxDirectMemorySize.",
  }),
  cause("OutOfMemory", /java\.lang\.OutOfMemoryError|Java heap space|GC overhead limit/, {
    hint: "The JVM's heap ran out, which is not the container's limit. Raise -Xmx or -XX:MaxRAMPercentage, and keep the limit above the heap.",
  }),
  cause("OutOfMemory", /JavaScript heap out of memory|ERR_WORKER_OUT_OF_MEMORY/, {
    hint: "Node.js's heap ran out, which is not the container's limit. Raise --max-old-space-size, and keep the limit above it.",
  }),
  cause(
    "OutOfMemory",
    anyOf(
      /out of memory|OutOfMemory|MemoryError|cannot allocate (?:memory|vector)|bad_alloc|\bENOMEM\b|OOMKilled/i,
      /container OOM|oom[-_ ]kill|memory allocation of \d+ bytes failed|memory (?:size of \d+ bytes )?exhausted/i,
      /exceeding (?:physical )?memory limits|Killed signal terminated/i,
    ),
  ),
  cause(
    "DiskFull",
    anyOf(
      /no space left|\bENOSPC\b|dis[kc] (?:is )?full|disk quota exceeded|not enough (?:free |disk )?space/i,
      /insufficient disk|DiskFull/i,
    ),
  ),
  cause("Credentials", /ExpiredToken|token (?:has |is )?expired|expired token|invalid_grant/i, {
    hint: "The credentials expired. Renew them, or use ones that refresh themselves during a long run.",
  }),
  cause(
    "Credentials",
    anyOf(
      /authentication (?:fail(?:ed|ure)|required|error)|Authentication(?:Error|Exception|Failed)|unauthori[sz]ed/i,
      /unauthenticated/i,
      /(?:invalid|bad|missing|no|locate|load|retrieve|refresh|find default|incorrect) (?:\w{1,12} (?:or )?)?(?:credentials|api[ _-]?key|password|token\b(?! ['"<]))/i,
      /Credentials(?:Error|Provider)|InvalidAccessKeyId|InvalidClientTokenId|SignatureDoesNotMatch/i,
      /Access denied for user|Login failed for|Permission denied \(publickey|could not read (?:Username|Password)/i,
      /no password supplied|no pg_hba\.conf entry|Access Key Id you provided|(?:JWT|credentials?) (?:has |have )?expired|not logged in/i,
      /\bE401\b|AADSTS\d|NOAUTH|WRONGPASS|(?:status|code|error|HTTP)\W{1,3}401\b/i,
    ),
  ),
  cause("Permission", /read-only file ?system|\bEROFS\b/i, {
    hint: "The file system is read-only. Write somewhere else, or mount an emptyDir at that path.",
  }),
  cause(
    "Permission",
    anyOf(
      /permission[ _]?denied|\bEACCES\b|\bEPERM\b|not permitted|access (?:to .{1,200} )?(?:is )?denied/i,
      /AccessDenied|Permission(?:Error|Exception)|(?<!explicitly )forbidden|not authori[sz]ed|not accessible by|insufficient privilege/i,
      /must be owner of|does not have [\w.]{1,60} (?:access|permission)|dubious ownership|unsafe repository/i,
      /(?:status|code|error|HTTP)\W{1,3}403\b/i,
    ),
  ),
  cause(
    "Network",
    anyOf(
      /certificate verify failed|CERTIFICATE_VERIFY|x509: |PKIX path|SSL certificate problem/i,
      /self[- ]signed certificate|certificate has expired|unable to verify the first cert/i,
    ),
    {
      hint: "The server's certificate was not trusted. Check its name and expiry, and the image's CA certificates.",
    },
  ),
  cause(
    "Network",
    anyOf(
      /could not (?:translate|resolve) host|name resolution|Name or service not known|no such host|\bENOTFOUND\b/i,
      /EAI_AGAIN|UnknownHost|getaddrinfo|nodename nor servname|unable to resolve host|Temporary failure resolving/i,
      /bad address '|host not found|Unknown (?:MySQL )?server host/i,
    ),
    {
      transient: true,
      hint: "A host name did not resolve. Check its spelling and namespace, and the cluster's DNS.",
    },
  ),
  cause(
    "Network",
    anyOf(
      /too ?many ?requests|rate[ _-]?limit|Throttl(?:ing|ed)|SlowDown|too many (?:connections|clients)|connection slots/i,
      /(?:status|code|error|HTTP)\W{1,3}429\b/i,
    ),
    {
      transient: true,
      hint: "The other service is turning away load. Retry later, or send it less at once.",
    },
  ),
  cause(
    "Network",
    /NCCL (?:error|WARN|communicator|timeout)|nccl\w{1,12}Error|collective operation timeout|DistNetworkError/,
    {
      transient: true,
      hint: "The ranks lost touch. Look for one that failed first, and set NCCL_DEBUG=INFO to see more.",
    },
  ),
  cause(
    "Network",
    anyOf(
      /connection (?:was |has been )?(?:refused|reset|timed out|closed|aborted|lost|failure|attempt failed|error|terminated)/i,
      /\bE(?:CONN(?:REFUSED|RESET|ABORTED)|TIMEDOUT|HOSTUNREACH|NETUNREACH)\b/i,
      /(?:Connect(?:ion)?|Read|Socket)(?:Refused|Reset|Timeout)?(?:Error|Exception|Timeout)/i,
      /(?:could ?n[o']t|can ?not|can't|unable to|failed to) (?:connect|reach)|no route to host/i,
      /network is unreachable|i\/o timeout|(?:read|connect(?:ion)?|request|operation|handshake|login) (?:timed out|timeout)/i,
      /time(?:d out|out).{0,40} waiting .{0,30}for (?:a node|[\w.-]{1,100}:\d{2,5}\b)|NoBrokersAvailable|\b50[234] Server Error/i,
      /deadline exceeded|socket hang up|error connecting to|server selection time|TimeoutError: timed out/i,
      /timeout expired|SSL SYSCALL|ServerSelection|socket\.timeout|service unavailable|bad gateway|gateway time-?out|internal server error/i,
      /Max retries exceeded|closed the connection|Empty reply from server|remote end (?:hung up|closed)/i,
      /server has gone away|Connect call failed|lost connection|Communications link|code = Unavailable/i,
      /(?:status|code|error|HTTP|returned|response)\W{1,3}50[0234]\b/i,
    ),
    { transient: true },
  ),
  cause(
    "ApplicationError",
    anyOf(
      /deadlock detected|Deadlock found|could not serialize access|lock wait timeout|lock timeout/i,
      /database is locked|could not (?:get|obtain|acquire) lock|acquiring the state lock/i,
    ),
    {
      transient: true,
      hint: "Other work held a lock that this work needed. Retry, or keep the two from running together.",
    },
  ),
  cause(
    "MissingDependency",
    anyOf(
      /ModuleNotFound|ImportError|No module named|(?:Cannot|Could not) find (?:module|package)|MODULE_NOT_FOUND|ClassNotFound/i,
      /NoClassDefFound|NoSuchMethodError|UnsatisfiedLink|UnsupportedClassVersion/i,
      /Could not find or load main class|command not found|not found (?:in|on) (?:the )?\$?PATH|(?:^|: )(?!error)[\w./+-]{1,200}: not found$|executable (?:file not found|doesn't exist)/i,
      /shared (?:librar(?:y|ies)|object file)|command '\S{1,80}' failed: No such|not recognized as |cannot load such file|No matching (?:distribution|version|package)/i,
      /No package matching|Could not find [\w.-]{1,100}:[\w.-]{1,100}:/i,
      /Could not find (?:a version|artifact|gem|a package)/i,
      /(?:not|(?<!Nest ca)n't|(?:failed|unable) to) resolve (?:dependenc|all |plugin|artifact|import|['"])/i,
      /(?:dependencies|artifacts|requirements) could not be resolved|Non-resolvable/i,
      /ResolutionImpossible|conflicting dependencies|Unable to locate package|no installation candidate/i,
      /no required module provides|missing go\.sum|is not in (?:this|the npm) registry|no package called/i,
      /Could not load file or assembly|\.h(?:pp)?(?:: No such file|' file not found)|cannot find -l/i,
      /GLIBC\w{0,3}_[\d.]+' not found|No suitable driver|bad interpreter|failed to select a version/i,
      /Unable to find package|Package \S{1,100} not found|must install |ERR_PNPM_(?:FETCH_404|NO_MATCHING)|not find any \w{1,20} install/i,
    ),
  ),
  cause(
    "FileNotFound",
    anyOf(
      /no such file|\bENOENT\b|(?:File|Directory|Path|Blob)_?NotFound|NoSuch(?:File|Key|Bucket)/i,
      /(?:file|path|directory|key|bucket|object) (?:\S{1,200} )?(?:does not exist|not found|doesn't exist)/i,
      /(?:not|n't) find (?:the )?(?:file|path)|can't open file|no files? (?:were |was )?found|": not found$/i,
      /\(404\) when calling/i,
    ),
  ),
  cause(
    "Crash",
    anyOf(
      /segmentation (?:fault|violation)|SIG(?:SEGV|ABRT|BUS|ILL|FPE)|core dumped|nil pointer dereference/i,
      /stack ?overflow|illegal instruction|bus error|double free|Sanitizer/i,
    ),
  ),
  cause("BadConfiguration", /exec format error/i, {
    hint: "The program was built for another architecture, or is a script without a #! line.",
  }),
  cause(
    "BadConfiguration",
    anyOf(
      /(?:unrecognized|unknown|invalid|illegal|unexpected|no such) (?:VM )?(?:option|argument|flag|command|choice)/i,
      /arguments are required|flag provided but not|environment variable|env(?:ironment)? var\b|unbound variable/i,
      /please set |parameter (?:null or )?not set|(?:is not|must be) (?:set|specified|provided|configured)\b|missing (?:required|script|option|argument)/i,
      /required (?:flag|option|setting|key|env)|(?:load|pars|read|unmarshal)(?:e|ing)? (?:the )?config|(?:invalid|bad|missing) config|ImproperlyConfigured/i,
      /Config(?:uration)?(?:Error|Exception)|yaml[.:]|YAMLException|Could not resolve placeholder|validation errors? for \w{0,60}Settings/i,
      /(?:database|role) "[^"]{1,80}" does not exist/i,
    ),
  ),
];

/** A cause is named near the start of a message, and the rest may be data. */
const READ = 1000;

export function causeNamedBy(text: string): Cause | undefined {
  const start = text.slice(0, READ);
  return CAUSES.find(({ pattern }) => pattern.test(start));
}

/** A failed test is one whatever it mentions, and a compiler quotes code, which may have any name in it. */
export function causeOf(text: string, kind: Kind = "ApplicationError", quotesCode = false): Cause {
  const named = kind === "TestFailure" ? undefined : causeNamedBy(text);
  if (named && (!quotesCode || named.kind === "MissingDependency" || named.kind === "DiskFull")) return named;
  return { kind, transient: false, hint: HINTS[kind] };
}
