#pragma once

#include "controller/policy/approval/verdict.h"

// Every rule of approval. docs/approval.md lists them by reason.
namespace ccmigrate::policy::rules {

inline constexpr std::string_view kNothingToDo = "Nothing: ccmigrate approves it.";
inline constexpr std::string_view kNotFromAKubelet =
    "No kubelet files such a request. Find out what did, and delete the CSR.";
inline constexpr std::string_view kFixNodeAddress =
    "Correct the node's host name or its kubelet's --node-ip; the kubelet then files a new CSR.";

inline constexpr Rule kMachineAddresses{
    Action::Approve, "MachineAddresses",
    "Every requested address belongs to the node's Machine, and to no other host.", kNothingToDo};
inline constexpr Rule kInventoryAddresses{
    Action::Approve, "InventoryAddresses",
    "Every requested address is in the node's inventory entry, and belongs to no other host.",
    kNothingToDo};
inline constexpr Rule kPoolMember{Action::Approve, "PoolMember",
                                  "The node and every requested address fit a pool.", kNothingToDo};
inline constexpr Rule kCurrentCertificate{
    Action::Approve, "CurrentCertificate",
    "A node without a Machine may renew the certificate that it serves, and add its egress IPs.",
    kNothingToDo};
inline constexpr Rule kFirstJoin{
    Action::Approve, "FirstJoin",
    "A new Machine that lists the node's name and has no Node may join, with one key.",
    kNothingToDo};
inline constexpr Rule kRejoin{Action::Approve, "Rejoin",
                              "With approval.rejoin, a known Node that is down may join again.",
                              kNothingToDo};

inline constexpr Rule kOtherSigner{Action::Ignore, "OtherSigner",
                                   "Only the two kubelet signers are ccmigrate's to approve.",
                                   "Ask whoever runs that signer."};
inline constexpr Rule kRequesterNotANode{
    Action::Ignore, "RequesterNotANode", "Only a node's own serving request is judged.",
    "If you trust the requester, approve it with kubectl certificate approve."};
inline constexpr Rule kRequesterNotBootstrapper{
    Action::Ignore, "RequesterNotBootstrapper",
    "Only the client requests of OpenShift's node-bootstrapper are judged.",
    "kube-controller-manager approves renewals and bootstrap tokens: check its log and the "
    "requester's nodeclient or selfnodeclient right."};
inline constexpr Rule kJoinsDisabled{
    Action::Ignore, "JoinsDisabled", "The settings turn off the approval of joins.",
    "Approve it with kubectl certificate approve, or turn approval.firstJoin on."};

inline constexpr Rule kRequestTooLarge{Action::Deny, "RequestTooLarge",
                                       "A request has at most 64 KiB and 1000 SANs.",
                                       kNotFromAKubelet};
inline constexpr Rule kMalformedRequest{Action::Deny, "MalformedRequest",
                                        "A request is one PKCS#10 block that reads only one way.",
                                        kNotFromAKubelet};
inline constexpr Rule kBadSignature{Action::Deny, "BadSignature",
                                    "A request is signed by its own key.", kNotFromAKubelet};
inline constexpr Rule kBadSubject{
    Action::Deny, "BadSubject",
    "The subject has one CN, system:node:NAME, and one O, system:nodes.", kNotFromAKubelet};
inline constexpr Rule kSubjectNotRequester{Action::Deny, "SubjectNotRequester",
                                           "A node asks only in its own name.", kNotFromAKubelet};
inline constexpr Rule kBadUsages{
    Action::Deny, "BadUsages",
    "The usages are digital signature, the signer's own, and at most key encipherment.",
    kNotFromAKubelet};
inline constexpr Rule kCaRequested{Action::Deny, "CARequested",
                                   "A node never gets a CA certificate.", kNotFromAKubelet};
inline constexpr Rule kWeakKey{Action::Deny, "WeakKey",
                               "A key is RSA of 2048 bits, a curve of 256 bits, or better.",
                               kNotFromAKubelet};
inline constexpr Rule kForbiddenSan{
    Action::Deny, "ForbiddenSAN",
    "A serving request has only DNS and IP SANs, and a client request has none.", kNotFromAKubelet};
inline constexpr Rule kNoSans{Action::Deny, "NoSANs", "A serving request names an address.",
                              kNotFromAKubelet};
inline constexpr Rule kNotOneHost{
    Action::Deny, "NotOneHost",
    "Each name and IP identifies one host: no wildcard, loopback or localhost.", kFixNodeAddress};
inline constexpr Rule kApiServerIdentity{
    Action::Deny, "APIServerIdentity",
    "No node gets a name or a cluster IP of the API server, since clients may trust the same CA.",
    kFixNodeAddress};

inline constexpr Rule kFactsUnavailable{Action::Wait, "FactsUnavailable",
                                        "Nothing is decided from a partial view of the cluster.",
                                        "If this lasts, give ccmigrate the right to list and watch "
                                        "that resource. For a dump, gather that resource too."};
inline constexpr Rule kNoMachine{
    Action::Wait, "NoMachine", "A Machine, the inventory or a pool must vouch for the node.",
    "If the host has no Machine, add it to approval.inventory in the settings file; "
    "`ccmigrate inventory` prints a start."};
inline constexpr Rule kMachineNotLinked{
    Action::Wait, "MachineNotLinked", "A Machine vouches only for the node in its status.nodeRef.",
    "ccmigrate links them once the Node exists, unless their providerIDs differ or the match is "
    "ambiguous: compare the two."};
inline constexpr Rule kOtherClustersMachine{
    Action::Wait, "OtherClustersMachine",
    "A Machine of a cluster that this one only manages vouches for no node here.",
    "If the Machines of that namespace are this cluster's, name it with --machine-namespace."};
inline constexpr Rule kSeveralMachines{
    Action::Wait, "SeveralMachines", "Exactly one Machine must stand for the node.",
    "Find out which Machine is stale, and correct or remove it."};
inline constexpr Rule kAddressNotOnMachine{
    Action::Wait, "AddressNotOnMachine",
    "Every requested address must be in the status.addresses of the node's Machine.",
    "If the host has that address, its machine controller must report it, and approval follows at "
    "once. If not, find out why the kubelet asks for it."};
inline constexpr Rule kAddressNotInInventory{
    Action::Wait, "AddressNotInInventory",
    "Every requested address must be in the node's inventory entry.",
    "If the host has that address, add it under approval.inventory in the settings file."};
inline constexpr Rule kAddressContested{
    Action::Wait, "AddressContested", "A requested address must belong to no other host.",
    "Correct the record that is wrong. If hosts really share the IP, add it to "
    "approval.sharedRanges in the settings file."};
inline constexpr Rule kOutsidePool{
    Action::Wait, "OutsidePool", "A request must keep within the limits of the node's pool.",
    "If the request is right, widen the pool or add the host to approval.inventory."};
inline constexpr Rule kDnsMismatch{
    Action::Wait, "DNSMismatch",
    "A pool member's names must resolve into the pool's ranges, and cover each requested IP.",
    "Correct the DNS records, or add the host to approval.inventory."};
inline constexpr Rule kCertificateUnavailable{
    Action::Wait, "CertificateUnavailable",
    "Without a Machine, an inventory entry or a pool, only the valid certificate that the kubelet "
    "serves now can vouch for the node.",
    kNoMachine.remedy};
inline constexpr Rule kCertificateDiffers{
    Action::Wait, "CertificateDiffers",
    "A renewal asks for the names of the current certificate, and at most the node's egress IPs.",
    kNoMachine.remedy};
inline constexpr Rule kNodeExists{
    Action::Wait, "NodeExists",
    "The shared bootstrap credential never yields the identity of an existing node.",
    "If that node's certificate has really expired, approve this CSR with kubectl certificate "
    "approve, or see approval.rejoin."};
inline constexpr Rule kNoNewMachine{
    Action::Wait, "NoNewMachine",
    "A join needs a live Machine that lists the node's name as InternalDNS or Hostname.",
    "If the host has no Machine, check that it is yours and approve this CSR with kubectl "
    "certificate approve."};
inline constexpr Rule kMachineAlreadyLinked{
    Action::Wait, "MachineAlreadyLinked", "A Machine joins once.",
    "If its Node was deleted on purpose, approve this CSR with kubectl certificate approve."};
inline constexpr Rule kOutsideJoinWindow{
    Action::Wait, "OutsideJoinWindow",
    "A join is filed soon after its Machine was created, since names can be guessed.",
    "If the host is just slow, raise approval.joinWindow.after, or approve this CSR with kubectl "
    "certificate approve."};
inline constexpr Rule kOtherKeyApproved{
    Action::Wait, "OtherKeyApproved", "A Machine joins with one key.",
    "If no Node appears within 15 minutes of that approval, the newest CSR is approved."};
inline constexpr Rule kSuperseded{
    Action::Wait, "Superseded", "Of several joins the newest counts: the kubelet has only its key.",
    "Nothing: the newer CSR is judged in its place."};

}  // namespace ccmigrate::policy::rules
