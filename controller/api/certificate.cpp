#include "controller/api/certificate.h"

#include <array>

#include <openssl/asn1t.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "controller/base/error.h"

namespace ccmigrate::api {
namespace {

// PKCS#10 (RFC 2986) as OpenSSL templates. Its own X509_REQ sends the key through a generic decoder
// that costs more than everything else in an approval together, so these leave the key encoded.
struct SignedRequest {
  ASN1_TYPE* info;
  X509_ALGOR* algorithm;
  ASN1_BIT_STRING* signature;
};

struct RequestInfo {
  ASN1_INTEGER* version;
  X509_NAME* subject;
  ASN1_TYPE* key;
  STACK_OF(X509_ATTRIBUTE) * attributes;
};

// clang-format off
ASN1_SEQUENCE(SignedRequest) = {
    ASN1_SIMPLE(SignedRequest, info, ASN1_ANY),
    ASN1_SIMPLE(SignedRequest, algorithm, X509_ALGOR),
    ASN1_SIMPLE(SignedRequest, signature, ASN1_BIT_STRING),
} ASN1_SEQUENCE_END(SignedRequest)

ASN1_SEQUENCE(RequestInfo) = {
    ASN1_SIMPLE(RequestInfo, version, ASN1_INTEGER),
    ASN1_SIMPLE(RequestInfo, subject, X509_NAME),
    ASN1_SIMPLE(RequestInfo, key, ASN1_ANY),
    ASN1_IMP_SET_OF_OPT(RequestInfo, attributes, X509_ATTRIBUTE, 0),
} ASN1_SEQUENCE_END(RequestInfo)

struct FreeItem {
  const ASN1_ITEM* item;
  void operator()(void* value) const { ASN1_item_free(static_cast<ASN1_VALUE*>(value), item); }
};
// clang-format on

template <class T>
using Owned = std::unique_ptr<T, FreeItem>;
using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

const unsigned char* bytesOf(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string_view viewOf(const ASN1_STRING* string) {
  return {reinterpret_cast<const char*>(ASN1_STRING_get0_data(string)),
          static_cast<size_t>(ASN1_STRING_length(string))};
}

std::string_view sequenceIn(const ASN1_TYPE* any, std::string_view what) {
  if (any == nullptr || any->type != V_ASN1_SEQUENCE) throw Error("its {} is not valid DER", what);
  return viewOf(any->value.sequence);
}

template <class T>
Owned<T> parseWhole(std::string_view der, const ASN1_ITEM* item, std::string_view what) {
  const unsigned char* next = bytesOf(der);
  ASN1_VALUE* value = ASN1_item_d2i(nullptr, &next, static_cast<long>(der.size()), item);
  Owned<T> owned(reinterpret_cast<T*>(value), FreeItem{item});
  if (!owned || next != bytesOf(der) + der.size()) throw Error("its {} is not valid DER", what);
  return owned;
}

struct RequestParts {
  explicit RequestParts(std::string_view der)
      : outer(parseWhole<SignedRequest>(der, ASN1_ITEM_rptr(SignedRequest), "content")),
        info(parseWhole<RequestInfo>(sequenceIn(outer->info, "content"),
                                     ASN1_ITEM_rptr(RequestInfo), "content")) {}

  Owned<SignedRequest> outer;
  Owned<RequestInfo> info;
};

Strings subjectValues(const X509_NAME* subject, int nid) {
  Strings values;
  for (int i = -1; (i = X509_NAME_get_index_by_NID(subject, nid, i)) >= 0;) {
    const ASN1_STRING* value = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, i));
    // In the other string types, parsers disagree on what the bytes spell.
    constexpr std::array kPlain{V_ASN1_UTF8STRING, V_ASN1_PRINTABLESTRING, V_ASN1_IA5STRING,
                                V_ASN1_T61STRING};
    if (!contains(kPlain, ASN1_STRING_type(value))) throw Error("its subject is not plain text");
    values.emplace_back(viewOf(value));
  }
  return values;
}

std::string describeOtherSan(const GENERAL_NAME& name) {
  if (name.type != GEN_URI && name.type != GEN_EMAIL) return fmt::format("of type {}", name.type);
  return (name.type == GEN_URI ? "URI " : "e-mail ") + shorten(viewOf(name.d.ia5), 100);
}

void readSans(std::string_view der, Identity& identity) {
  const auto names = parseWhole<GENERAL_NAMES>(der, ASN1_ITEM_rptr(GENERAL_NAMES), "list of SANs");
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    const GENERAL_NAME& name = *sk_GENERAL_NAME_value(names.get(), i);
    if (name.type == GEN_DNS) {
      identity.dnsNames.emplace_back(viewOf(name.d.dNSName));
    } else if (name.type == GEN_IPADD) {
      const auto ip = Ip::fromBytes(viewOf(name.d.iPAddress));
      if (!ip) throw Error("an IP SAN has neither 4 nor 16 bytes");
      identity.ips.push_back(*ip);
    } else if (identity.otherSan.empty()) {
      identity.otherSan = describeOtherSan(name);
    }
  }
}

// Whatever stands twice is refused, here and below: the signer might read the other one.
std::optional<std::string_view> soleExtension(const X509_EXTENSIONS* extensions, int nid) {
  const int index = X509v3_get_ext_by_NID(extensions, nid, -1);
  if (index < 0) return std::nullopt;
  if (X509v3_get_ext_by_NID(extensions, nid, index) >= 0) {
    throw Error("it has the extension {} twice", OBJ_nid2sn(nid));
  }
  return viewOf(X509_EXTENSION_get_data(X509v3_get_ext(extensions, index)));
}

Owned<X509_EXTENSIONS> requestedExtensions(const RequestInfo& info) {
  const int index = X509at_get_attr_by_NID(info.attributes, NID_ext_req, -1);
  if (index < 0) return {nullptr, FreeItem{}};
  X509_ATTRIBUTE* attribute = X509at_get_attr(info.attributes, index);
  if (X509_ATTRIBUTE_count(attribute) != 1 ||
      X509at_get_attr_by_NID(info.attributes, NID_ext_req, index) >= 0) {
    throw Error("it has several lists of extensions");
  }
  constexpr std::string_view kWhat = "list of extensions";
  return parseWhole<X509_EXTENSIONS>(sequenceIn(X509_ATTRIBUTE_get0_type(attribute, 0), kWhat),
                                     ASN1_ITEM_rptr(X509_EXTENSIONS), kWhat);
}

Identity readIdentity(const X509_NAME* subject, const X509_EXTENSIONS* extensions) {
  Identity identity{.commonNames = subjectValues(subject, NID_commonName),
                    .organizations = subjectValues(subject, NID_organizationName)};
  if (const auto sans = soleExtension(extensions, NID_subject_alt_name)) readSans(*sans, identity);
  return identity;
}

bool asksForCa(const X509_EXTENSIONS* extensions) {
  const auto der = soleExtension(extensions, NID_basic_constraints);
  if (!der) return false;
  return parseWhole<BASIC_CONSTRAINTS>(*der, ASN1_ITEM_rptr(BASIC_CONSTRAINTS), "CA flag")->ca != 0;
}

// The DER of a P-256 key, the kind that every kubelet makes, up to its point.
constexpr std::string_view kP256Prefix{
    "\x30\x59\x30\x13\x06\x07\x2A\x86\x48\xCE\x3D\x02\x01\x06\x08\x2A\x86\x48\xCE\x3D\x03\x01\x07"
    "\x03\x42\x00",
    26};

Key readKey(std::string_view der) {
  const unsigned char* next = bytesOf(der);
  if (!der.starts_with(kP256Prefix)) {
    return {d2i_PUBKEY(nullptr, &next, static_cast<long>(der.size())), EVP_PKEY_free};
  }
  // Copying the curve is far cheaper than making it. Setting the point checks that it is on it.
  static const Key kCurve = [] {
    const std::unique_ptr<EVP_PKEY_CTX, decltype(&EVP_PKEY_CTX_free)> context(
        EVP_PKEY_CTX_new_from_name(nullptr, "EC", nullptr), EVP_PKEY_CTX_free);
    EVP_PKEY* curve = nullptr;
    EVP_PKEY_paramgen_init(context.get());
    EVP_PKEY_CTX_set_group_name(context.get(), "P-256");
    EVP_PKEY_paramgen(context.get(), &curve);
    return Key(curve, EVP_PKEY_free);
  }();
  Key key(EVP_PKEY_dup(kCurve.get()), EVP_PKEY_free);
  const std::string_view point = der.substr(kP256Prefix.size());
  if (EVP_PKEY_set1_encoded_public_key(key.get(), bytesOf(point), point.size()) != 1) key.reset();
  return key;
}

Request::KeyType typeOf(const EVP_PKEY* key) {
  switch (EVP_PKEY_get_base_id(key)) {
    case EVP_PKEY_RSA:
      return Request::KeyType::Rsa;
    case EVP_PKEY_EC:
      return Request::KeyType::Ec;
    case EVP_PKEY_ED25519:
      return Request::KeyType::Ed25519;
    default:
      return Request::KeyType::Other;
  }
}

std::string sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(bytesOf(bytes), bytes.size(), reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

Request readRequest(std::string_view der) {
  const RequestParts parts(der);
  const auto extensions = requestedExtensions(*parts.info);
  Identity identity = readIdentity(parts.info->subject, extensions.get());
  if (identity.dnsNames.size() + identity.ips.size() > kMostSans) {
    return {.fault = Request::Fault::TooManySans};
  }
  const std::string_view encodedKey = sequenceIn(parts.info->key, "public key");
  const Key key = readKey(encodedKey);
  if (!key) throw Error("its public key is not valid");
  const SignedRequest& outer = *parts.outer;
  const bool verified = ASN1_item_verify(ASN1_ITEM_rptr(ASN1_ANY), outer.algorithm, outer.signature,
                                         outer.info, key.get()) == 1;
  return {.fault = verified ? Request::Fault::None : Request::Fault::BadSignature,
          .identity = std::move(identity),
          .asksForCa = asksForCa(extensions.get()),
          .keyType = typeOf(key.get()),
          .keyBits = EVP_PKEY_get_bits(key.get()),
          .keyDigest = sha256(encodedKey)};
}

Request malformed(std::string detail) {
  return {.fault = Request::Fault::Malformed, .detail = std::move(detail)};
}

// What a failed call leaves in OpenSSL's queue would be blamed on the next TLS connection.
struct ClearErrors {
  ~ClearErrors() { ERR_clear_error(); }
};

std::optional<std::string> derOfPem(std::string_view pem) {
  constexpr std::string_view kAnyBegin = "-----BEGIN";
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE REQUEST-----";
  const size_t begin = pem.find(kAnyBegin);
  if (begin == std::string_view::npos || !pem.substr(begin).starts_with(kBegin))
    return std::nullopt;
  pem.remove_prefix(begin + kBegin.size());
  const size_t end = pem.find("-----END CERTIFICATE REQUEST-----");
  if (end == std::string_view::npos || pem.find(kAnyBegin, end) != std::string_view::npos) {
    return std::nullopt;
  }
  return decodeBase64(pem.substr(0, end));
}

}  // namespace

LazyRequest::LazyRequest(Request parsed)
    : parsed_(std::make_shared<const Request>(std::move(parsed))) {}

LazyRequest LazyRequest::decode(std::string_view encoded) {
  if (encoded.size() / 4 * 3 > kMostRequestBytes + 2) {
    return LazyRequest({.fault = Request::Fault::TooLarge});
  }
  auto der = derOfPem(decodeBase64(encoded).value_or(""));
  if (!der || der->empty()) return LazyRequest(malformed("it is not one PEM certificate request"));
  LazyRequest request;
  request.der_ = std::move(*der);
  return request;
}

const Request& LazyRequest::get() const {
  if (parsed_) return *parsed_;
  static const Request kDropped = malformed("it was not kept");
  if (der_.empty()) return kDropped;
  const ClearErrors clearErrors;
  std::string der;
  der.swap(der_);
  try {
    parsed_ = std::make_shared<const Request>(readRequest(der));
  } catch (const Error& error) {
    parsed_ = std::make_shared<const Request>(malformed(error.what()));
  }
  return *parsed_;
}

std::string LazyRequest::claimedName() const {
  const ClearErrors clearErrors;
  try {
    const Strings names = der_.empty()
                              ? get().identity.commonNames
                              : subjectValues(RequestParts(der_).info->subject, NID_commonName);
    return names.empty() ? "" : names.front();
  } catch (const Error&) {
    return "";
  }
}

std::optional<Identity> identityOfCertificate(std::string_view der) {
  const ClearErrors clearErrors;
  try {
    const auto certificate = parseWhole<X509>(der, ASN1_ITEM_rptr(X509), "content");
    return readIdentity(X509_get_subject_name(certificate.get()),
                        X509_get0_extensions(certificate.get()));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace ccmigrate::api
