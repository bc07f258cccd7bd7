#include "controller/cli/dump/dump.h"

#include <archive.h>
#include <archive_entry.h>
#include <gmock/gmock.h>

#include "controller/api/snapshot.h"
#include "tests/support/scratch.h"

namespace ccmigrate::testing {
namespace {

using api::Availability;
using cli::dump::Dump;
using cli::dump::readDump;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

std::string object(std::string_view kind, std::string_view name, std::string_view ns = "",
                   std::string_view apiVersion = "v1") {
  return fmt::format(
      R"({{"apiVersion": "{}", "kind": "{}", "metadata": {{"name": "{}", "namespace": "{}"}}}})",
      apiVersion, kind, name, ns);
}

std::string list(std::string_view kind, std::string_view items = "") {
  return fmt::format("{{\"apiVersion\": \"v1\", \"kind\": \"{}List\", \"items\": [{}]}}\n", kind,
                     items);
}

StringMap mustGather() {
  const std::string top = "must-gather.local/image-sha256-1/";
  const std::string nodes = top + "cluster-scoped-resources/core/nodes";
  return {{nodes + ".yaml", list("Node", object("Node", "a") + "," + object("Node", "b"))},
          {nodes + "/b.yaml", object("Node", "b")},
          {nodes + "/c.yaml", object("Node", "c")},
          {top + "namespaces/api/machine.openshift.io/machines/m.yaml",
           object("Machine", "m", "api", "machine.openshift.io/v1beta1")},
          {top + "namespaces/shop/pods/web/web.yaml", object("Pod", "web", "shop")},
          // None of these may be opened.
          {top + "namespaces/shop/pods/web/web/web/logs/current.log", "{"},
          {top + "namespaces/shop/core/secrets.yaml", "{"},
          {top + "etcd_info/members.json", "{"},
          {"__MACOSX/" + nodes + "/._c.yaml", "{"}};
}

std::string unpacked(const Scratch& scratch, const StringMap& files) {
  for (const auto& [name, content] : files) scratch.write("dump/" + name, content);
  return scratch.path("dump");
}

std::string packed(const Scratch& scratch, const std::string& name, const StringMap& files) {
  archive* out = archive_write_new();
  if (name.ends_with(".zip")) {
    archive_write_set_format_zip(out);
  } else {
    archive_write_set_format_pax_restricted(out);
  }
  if (name.ends_with(".gz")) archive_write_add_filter_gzip(out);
  if (name.ends_with(".xz")) archive_write_add_filter_xz(out);
  archive_write_open_filename(out, scratch.path(name).c_str());
  for (const auto& [path, content] : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, path.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, static_cast<la_int64_t>(content.size()));
    archive_write_header(out, entry);
    archive_write_data(out, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(out);
  return scratch.path(name);
}

template <class T>
Strings keysOf(const api::Table<T>& table) {
  Strings keys;
  for (const auto& [key, each] : table.objects) keys.push_back(key);
  return keys;
}

TEST(Dump, ReadsAMustGatherAsItArrives) {
  const Scratch scratch;
  const std::string folder = unpacked(scratch, mustGather());
  for (const std::string& path :
       {folder, folder + "/must-gather.local/image-sha256-1/",
        packed(scratch, "d.tar.gz", mustGather()), packed(scratch, "d.tar.xz", mustGather()),
        packed(scratch, "d.zip", mustGather())}) {
    SCOPED_TRACE(path);
    api::Snapshot s;
    const Dump dump = readDump({path}, s.nodes, s.openShiftMachines, s.clusterApiMachines,
                               s.podImages, s.volumes);
    EXPECT_THAT(dump.damage(), IsEmpty());
    EXPECT_THAT(keysOf(s.nodes), ElementsAre("a", "b", "c"));
    EXPECT_EQ(s.nodes.availability, Availability::Synced);
    EXPECT_EQ(s.openShiftMachines.availability, Availability::Synced);
    EXPECT_EQ(s.clusterApiMachines.availability, Availability::Absent);
    EXPECT_THAT(keysOf(s.podImages), ElementsAre("shop/web"));
    EXPECT_EQ(s.podImages.problem, "the dump has only some namespaces");
    EXPECT_EQ(s.volumes.availability, Availability::Unsynced);
  }
}

TEST(Dump, NamesADamagedFileAndReadsTheRest) {
  for (const std::string damaged : {"a: [", "", "metadata: {name: cut-short}"}) {
    const Scratch scratch;
    StringMap files = mustGather();
    files["cluster-scoped-resources/core/nodes/d.yaml"] = damaged;
    api::Snapshot s;
    const Dump dump = readDump({unpacked(scratch, files)}, s.nodes, s.openShiftMachines);
    EXPECT_THAT(dump.damage(), ElementsAre(HasSubstr("nodes/d.yaml")));
    EXPECT_THAT(keysOf(s.nodes), ElementsAre("a", "b", "c"));
    EXPECT_EQ(s.nodes.availability, Availability::Damaged);
    EXPECT_EQ(s.openShiftMachines.availability, Availability::Synced);
  }
}

TEST(Dump, NamesAnObjectWhoseTypeIsMangled) {
  const Scratch scratch;
  const auto read = [&](const std::string& other, api::Snapshot& s) {
    const std::string file = scratch.write("all.json", list("", object("Node", "a") + "," + other));
    return readDump({file}, s.nodes, s.openShiftMachines).damage();
  };
  for (const char* kind : {"node", "NODE", "Node ", "\u00A0Node\u200B", "Nod", "Nodes"}) {
    api::Snapshot s;
    EXPECT_THAT(read(object(kind, "b"), s), ElementsAre(HasSubstr("all.json: b: the kind")))
        << kind;
    EXPECT_THAT(keysOf(s.nodes), ElementsAre("a"));
    EXPECT_EQ(s.nodes.availability, Availability::Damaged);
  }
  for (const char* apiVersion : {"", "machine.openshift.io", " Machine.openshift.io/v1beta1"}) {
    api::Snapshot s;
    EXPECT_THAT(read(object("Machine", "m", "api", apiVersion), s), ElementsAre(HasSubstr("m: ")));
    EXPECT_EQ(s.openShiftMachines.availability, Availability::Damaged);
  }
  for (const std::string& other : {object("Node", "b", "", "longhorn.io/v1"), object("Pod", "b")}) {
    api::Snapshot s;
    EXPECT_THAT(read(other, s), IsEmpty());
  }
  api::Snapshot s;
  readDump({unpacked(scratch, {{"cluster-scoped-resources/core/nodes/b.yaml", object("X", "b")}})},
           s.nodes);
  EXPECT_EQ(s.nodes.availability, Availability::Damaged);
}

TEST(Dump, DropsNoListOrObjectInSilence) {
  const Scratch scratch;
  api::Snapshot s;
  const Dump dump = readDump(
      {scratch.write("a.json", R"({"kind": "LIST", "items": [)" + object("Node", "a") + "]}"),
       scratch.write("b.json", object("Ｎｏｄｅ", "b")),
       scratch.write("c.json", object("ClusterVersion", "", "", "config.openshift.io/v1"))},
      s.nodes, s.clusterVersion);
  EXPECT_THAT(keysOf(s.nodes), ElementsAre("a"));
  EXPECT_THAT(dump.damage(), ElementsAre(HasSubstr("b.json")));
  EXPECT_THAT(s.clusterVersion.problem, HasSubstr("it has no name"));
}

TEST(Dump, DoesNotTakeAMangledTimeForNone) {
  const Scratch scratch;
  api::Snapshot s;
  readDump({scratch.write("nodes.yaml", R"(
{apiVersion: v1, kind: Node, metadata: {name: a, creationTimestamp: 2023-01-10 09:00:00+00:00}}
---
{apiVersion: v1, kind: Node, metadata: {name: b, creationTimestamp: 10/01/2023}}
---
{apiVersion: v1, kind: Node, metadata: {name: c, creationTimestamp: null}}
)")},
           s.nodes);
  ASSERT_THAT(keysOf(s.nodes), ElementsAre("a", "c"));
  EXPECT_EQ(formatTime(s.nodes.one()->meta.created), "2023-01-10T09:00:00Z");
  EXPECT_THAT(s.nodes.problem, HasSubstr(R"(b: "10/01/2023" is not a time)"));
}

TEST(Dump, CallsNothingCompleteWhenAnArchiveIsCutShort) {
  const Scratch scratch;
  packed(scratch, "d.tar",
         {{"cluster-scoped-resources/core/nodes/a.yaml", object("Node", "a")},
          {"log", std::string(100'000, 'x')}});
  api::Snapshot s;
  const Dump dump =
      readDump({scratch.write("cut.tar", scratch.read("d.tar").substr(0, 50'000))}, s.nodes);
  EXPECT_THAT(dump.damage(), ElementsAre(HasSubstr("cut.tar")));
  EXPECT_THAT(keysOf(s.nodes), ElementsAre("a"));
  EXPECT_EQ(s.nodes.availability, Availability::Damaged);
}

TEST(Dump, ReadsClusterInfoFromAFolderOrAStream) {
  const std::string nodes = list("Node", R"({"metadata": {"name": "a"}})");
  const std::string pods = list("Pod", R"({"metadata": {"name": "kcm", "namespace": "kube-system"}},
      {"metadata": {"name": "dns", "namespace": "kube-system", "labels": {"pod-template-hash": "1"}}})");
  const std::string marker = list("ReplicationController");
  const Scratch scratch;
  StringMap files{{"nodes.json", nodes},
                  {"kube-system/pods.json", pods},
                  {"kube-system/replication-controllers.json", marker},
                  {"kube-system/kcm/logs.txt", "{"}};
  const std::string stream = scratch.write(
      "dump.txt", nodes + marker + pods +
                      "==== START logs for container c of pod kube-system/kcm ====\n{ a: [\n"
                      "==== END logs for container c of pod kube-system/kcm ====\n" +
                      marker);
  for (const std::string& path : {unpacked(scratch, files), stream}) {
    SCOPED_TRACE(path);
    api::Snapshot s;
    readDump({path}, s.nodes, s.staticPods, s.podImages, s.openShiftMachines);
    EXPECT_EQ(s.nodes.availability, Availability::Synced);
    EXPECT_THAT(keysOf(s.staticPods), ElementsAre("kube-system/kcm"));
    EXPECT_EQ(s.staticPods.availability, Availability::Synced);
    EXPECT_EQ(s.podImages.availability, Availability::Damaged);
    EXPECT_EQ(s.openShiftMachines.availability, Availability::Unsynced);
  }

  files["kube-public/replication-controllers.json"] = marker;
  files["kube-public/pods.json"] = list("Pod");
  api::Snapshot s;
  readDump({unpacked(scratch, files)}, s.podImages);
  EXPECT_EQ(s.podImages.availability, Availability::Synced);
}

TEST(Dump, ReadsFilesFromKubectlGetByTheirContent) {
  const Scratch scratch;
  api::Snapshot s;
  const Dump dump = readDump(
      {scratch.write("all.txt", list("", object("Node", "a") + "," + object("Pod", "web", "shop"))),
       scratch.write("more.yaml", "kind: Node\nmetadata: {name: b")},
      s.nodes, s.podImages, s.staticPods);
  EXPECT_THAT(dump.damage(), ElementsAre(HasSubstr("more.yaml")));
  EXPECT_THAT(keysOf(s.nodes), ElementsAre("a"));
  EXPECT_EQ(s.nodes.availability, Availability::Damaged);
  EXPECT_EQ(s.podImages.availability, Availability::Synced);
  // Pods of another namespace do not show that kube-system has none.
  EXPECT_EQ(s.staticPods.availability, Availability::Unsynced);
}

TEST(Dump, RefusesWhatItCannotJudge) {
  const Scratch scratch;
  const auto version = [](const std::string& uid) {
    return "{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version, "
           "uid: " +
           uid + "}}";
  };
  const StringMap messages{{scratch.path("missing"), "No such file"},
                           {scratch.write("notes.txt", "hello"), "no Kubernetes objects"},
                           {unpacked(scratch, {{"a.yaml", version("a")}, {"b.yaml", version("b")}}),
                            "more than one cluster"}};
  for (const auto& each : messages) {
    api::Snapshot s;
    EXPECT_THAT([&] { readDump({each.first}, s.clusterVersion); },
                ThrowsMessage<Error>(HasSubstr(each.second)));
  }
}

TEST(Dump, KeepsToItsLimits) {
  const Scratch scratch;
  const Strings zip{packed(scratch, "d.zip", mustGather())};
  const Strings folder{unpacked(scratch, mustGather())};
  api::Snapshot s;
  cli::dump::Feeds feeds;
  feeds.push_back(std::make_unique<api::TableFeed<api::Node>>(s.nodes));
  const auto refuses = [&](const Strings& paths, cli::dump::Limits limits, const char* message) {
    EXPECT_THAT([&] { Dump(paths, feeds, limits); }, ThrowsMessage<Error>(HasSubstr(message)));
  };
  refuses({scratch.write("bad.yaml", "[")}, {.damagedFiles = 0}, "more than 0 files are damaged");
  refuses(zip, {.entries = 3}, "more than 3 entries");
  refuses(folder, {.entries = 3}, "more than 3 entries");
  refuses(zip, {.unpackedBytes = 300}, "unpacks to more than 300 bytes");
  refuses(zip, {.readBytes = 300}, "more than 300 bytes of objects");

  for (const Strings& paths : {zip, folder}) {
    Dump dump(paths, feeds, {.fileBytes = 100});
    dump.fill(feeds);
    EXPECT_THAT(dump.damage(), ElementsAre(HasSubstr("nodes.yaml")));
    EXPECT_THAT(keysOf(s.nodes), ElementsAre("b", "c"));
  }
}

}  // namespace
}  // namespace ccmigrate::testing
