#include "tests/support/pki.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "controller/base/error.h"
#include "controller/base/random.h"
#include "tests/support/openssl.h"

namespace ccmigrate::testing {
namespace {

template <class Result>
Result must(Result result, std::string_view action) {
  if (!result) throw Error("cannot {}: {}", action, ERR_error_string(ERR_get_error(), nullptr));
  return result;
}

const unsigned char* bytesOf(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

int sizeOf(const std::string& text) { return static_cast<int>(text.size()); }

Owned<BIO> reader(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), sizeOf(text)), BIO_free_all};
}

template <class Write, class... Arguments>
std::string written(Write write, Arguments... arguments) {
  const Owned<BIO> memory(BIO_new(BIO_s_mem()), BIO_free_all);
  must(write(memory.get(), arguments...), "write PEM");
  char* data = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(memory.get(), &data));
  return {data, size};
}

EVP_PKEY* generate(KeyType type) {
  switch (type) {
    case KeyType::P256:
      return EVP_EC_gen("P-256");
    case KeyType::P384:
      return EVP_EC_gen("P-384");
    case KeyType::P224:
      return EVP_EC_gen("P-224");
    case KeyType::Ed25519:
      return EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519");
    case KeyType::Rsa2048:
      return EVP_RSA_gen(2048);
    case KeyType::Rsa1024:
      return EVP_RSA_gen(1024);
  }
  return nullptr;
}

const EVP_MD* digestFor(const Owned<EVP_PKEY>& key) {
  return EVP_PKEY_is_a(key.get(), "ED25519") == 1 ? nullptr : EVP_sha256();
}

void fillName(X509_NAME* name, const Subject& subject) {
  // Given as a finished string, a value escapes OpenSSL's limit of 64 characters, as in Go.
  const auto add = [name](const std::string& field, const std::string& value) {
    must(X509_NAME_add_entry_by_txt(name, field.c_str(), V_ASN1_UTF8STRING, bytesOf(value),
                                    sizeOf(value), -1, 0),
         "name a subject");
  };
  for (const std::string& organization : subject.organizations) add("O", organization);
  if (!subject.commonName.empty()) add("CN", subject.commonName);
  for (const auto& [field, value] : subject.attributes) add(field, value);
}

Owned<GENERAL_NAMES> alternativeNames(const Subject& subject) {
  Owned<GENERAL_NAMES> names(GENERAL_NAMES_new(), GENERAL_NAMES_free);
  const auto add = [&names](int type, ASN1_STRING* value) {
    GENERAL_NAME* name = GENERAL_NAME_new();
    GENERAL_NAME_set0_value(name, type, value);
    sk_GENERAL_NAME_push(names.get(), name);
  };
  const auto addTexts = [&add](int type, const Strings& texts) {
    for (const std::string& text : texts) {
      ASN1_STRING* value = ASN1_IA5STRING_new();
      ASN1_STRING_set(value, text.data(), sizeOf(text));
      add(type, value);
    }
  };
  addTexts(GEN_DNS, subject.dnsNames);
  addTexts(GEN_EMAIL, subject.emails);
  addTexts(GEN_URI, subject.uris);
  for (const std::string& ip : subject.ips) add(GEN_IPADD, must(a2i_IPADDRESS(ip.c_str()), ip));
  return names;
}

Owned<X509_EXTENSIONS> extensionsOf(const Subject& subject, X509V3_CTX* context = nullptr) {
  Owned<X509_EXTENSIONS> all(sk_X509_EXTENSION_new_null(), [](X509_EXTENSIONS* list) {
    sk_X509_EXTENSION_pop_free(list, X509_EXTENSION_free);
  });
  if (const auto names = alternativeNames(subject); sk_GENERAL_NAME_num(names.get()) > 0) {
    sk_X509_EXTENSION_push(all.get(), X509V3_EXT_i2d(NID_subject_alt_name, 0, names.get()));
  }
  for (const auto& [name, value] : subject.extensions) {
    sk_X509_EXTENSION_push(all.get(),
                           must(X509V3_EXT_nconf(nullptr, context, name.c_str(), value.c_str()),
                                "make the extension " + name));
  }
  return all;
}

time_t fromNow(Duration offset) {
  return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now() + offset);
}

// Without an issuer the certificate signs itself.
KeyPair certify(Subject subject, Validity validity, const KeyPair* issuer) {
  const std::string keyPem = newKey();
  const Owned<X509> certificate(X509_new(), X509_free);
  X509* made = certificate.get();
  X509_set_version(made, X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), SystemRandom().next());
  ASN1_TIME_set(X509_getm_notBefore(made), fromNow(validity.from));
  ASN1_TIME_set(X509_getm_notAfter(made), fromNow(validity.until));
  X509_set_pubkey(made, readKey(keyPem).get());
  fillName(X509_get_subject_name(made), subject);

  const auto parent =
      issuer ? readCertificate(issuer->certificate) : Owned<X509>(nullptr, X509_free);
  X509* signer = issuer ? parent.get() : made;
  X509_set_issuer_name(made, X509_get_subject_name(signer));
  X509V3_CTX context{};
  X509V3_set_ctx(&context, signer, made, nullptr, nullptr, 0);
  subject.extensions.emplace_back("subjectKeyIdentifier", "hash");
  if (issuer) subject.extensions.emplace_back("authorityKeyIdentifier", "keyid");
  const auto extensions = extensionsOf(subject, &context);
  for (int i = 0; i < sk_X509_EXTENSION_num(extensions.get()); ++i) {
    X509_add_ext(made, sk_X509_EXTENSION_value(extensions.get(), i), -1);
  }

  must(X509_sign(made, readKey(issuer ? issuer->key : keyPem).get(), EVP_sha256()), "sign");
  return {written(PEM_write_bio_X509, made), keyPem};
}

Subject authoritySubject(const std::string& name) {
  return {.commonName = name,
          .extensions = {{"basicConstraints", "critical,CA:TRUE"},
                         {"keyUsage", "critical,digitalSignature,keyCertSign"}}};
}

}  // namespace

Owned<EVP_PKEY> readKey(const std::string& pem) {
  return {must(PEM_read_bio_PrivateKey(reader(pem).get(), nullptr, nullptr, nullptr), "read a key"),
          EVP_PKEY_free};
}

Owned<X509> readCertificate(const std::string& pem) {
  return {
      must(PEM_read_bio_X509(reader(pem).get(), nullptr, nullptr, nullptr), "read a certificate"),
      X509_free};
}

std::string newKey(KeyType type) {
  const Owned<EVP_PKEY> key(must(generate(type), "make a key"), EVP_PKEY_free);
  // Kubernetes reads an EC key for ServiceAccounts in its traditional form alone; Ed25519 has none.
  const auto write =
      type == KeyType::Ed25519 ? PEM_write_bio_PrivateKey : PEM_write_bio_PrivateKey_traditional;
  return written(write, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
}

Authority::Authority(const std::string& name, Validity validity)
    : own_(certify(authoritySubject(name), validity, nullptr)) {}

KeyPair Authority::issue(const Subject& subject, Validity validity) const {
  return certify(subject, validity, &own_);
}

KeyPair Authority::issueForLoopback(Validity validity) const {
  return issue({.commonName = "localhost", .dnsNames = {"localhost"}, .ips = {"127.0.0.1", "::1"}},
               validity);
}

Authority Authority::intermediate(const std::string& name, Validity validity) const {
  return Authority(issue(authoritySubject(name), validity));
}

std::string certificateRequest(const Subject& subject, const std::string& key) {
  const Owned<EVP_PKEY> signer = readKey(key);
  const Owned<X509_REQ> request(X509_REQ_new(), X509_REQ_free);
  fillName(X509_REQ_get_subject_name(request.get()), subject);
  X509_REQ_set_pubkey(request.get(), signer.get());
  if (const auto extensions = extensionsOf(subject); sk_X509_EXTENSION_num(extensions.get()) > 0) {
    must(X509_REQ_add_extensions(request.get(), extensions.get()), "add extensions");
  }
  must(X509_REQ_sign(request.get(), signer.get(), digestFor(signer)), "sign a request");
  return written(PEM_write_bio_X509_REQ, request.get());
}

std::string derOf(std::string_view pem) {
  const size_t start = pem.find('\n', pem.find("-----BEGIN"));
  return decodeBase64(pem.substr(start, pem.find("-----END", start) - start)).value();
}

std::string pemOf(std::string_view label, std::string_view der) {
  return written(PEM_write_bio, std::string(label).c_str(), "",
                 reinterpret_cast<const unsigned char*>(der.data()), static_cast<long>(der.size()));
}

}  // namespace ccmigrate::testing
