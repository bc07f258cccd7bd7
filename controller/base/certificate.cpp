#include "controller/base/certificate.h"

#include <ctime>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "controller/base/text.h"

namespace ccmigrate {
namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;

template <class Write>
std::string written(Write write) {
  const Bio bio(BIO_new(BIO_s_mem()), BIO_free);
  write(bio.get());
  char* data = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(bio.get(), &data));
  return {data, size};
}

std::string distinguishedName(const X509_NAME* name) {
  return shorten(written([&](BIO* bio) { X509_NAME_print_ex(bio, name, 0, XN_FLAG_RFC2253); }),
                 200);
}

WallTime timeOf(const ASN1_TIME* time) {
  std::tm fields{};
  ASN1_TIME_to_tm(time, &fields);
  // The year 9999 means "never", and is beyond what WallTime holds.
  constexpr time_t kLastSecond =
      std::chrono::duration_cast<std::chrono::seconds>(Duration::max()).count();
  return std::chrono::system_clock::from_time_t(
      std::clamp<time_t>(timegm(&fields), 0, kLastSecond));
}

}  // namespace

Certificate::Certificate(X509* x509) : x509_(x509, X509_free) { X509_up_ref(x509); }

std::vector<Certificate> Certificate::parseAll(std::string_view pem) {
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  std::vector<Certificate> certificates;
  for (size_t at = pem.find(kBegin); at != pem.npos; at = pem.find(kBegin, at)) {
    at += kBegin.size();
    const std::string der = decodeBase64(pem.substr(at, pem.find('-', at) - at)).value_or("");
    const auto* bytes = reinterpret_cast<const unsigned char*>(der.data());
    if (X509* x509 = d2i_X509(nullptr, &bytes, static_cast<long>(der.size()))) {
      certificates.emplace_back(x509);
      X509_free(x509);
    }
  }
  ERR_clear_error();
  return certificates;
}

std::string Certificate::subject() const {
  return distinguishedName(X509_get_subject_name(native()));
}

std::string Certificate::issuer() const {
  return distinguishedName(X509_get_issuer_name(native()));
}

WallTime Certificate::notAfter() const { return timeOf(X509_get0_notAfter(native())); }

std::string Certificate::der() const {
  return written([&](BIO* bio) { i2d_X509_bio(bio, native()); });
}

bool Certificate::operator==(const Certificate& other) const {
  return X509_cmp(native(), other.native()) == 0;
}

std::string toPem(const Certificates& certificates) {
  return written([&](BIO* bio) {
    for (const auto& each : certificates) PEM_write_bio_X509(bio, each.native());
  });
}

void addAuthorities(X509_STORE* store, const Certificates& authorities) {
  for (const auto& authority : authorities) X509_STORE_add_cert(store, authority.native());
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  X509_STORE_set_check_issued(store, [](X509_STORE_CTX*, X509* subject, X509* issuer) {
    ERR_set_mark();
    const bool issued = X509_check_issued(issuer, subject) == X509_V_OK &&
                        X509_verify(subject, X509_get0_pubkey(issuer)) == 1;
    ERR_pop_to_mark();
    return issued ? 1 : 0;
  });
}

bool vouchesFor(const Certificates& authorities, const Certificates& chain, WallTime now) {
  if (chain.empty()) return false;
  const std::unique_ptr<X509_STORE, decltype(&X509_STORE_free)> store(X509_STORE_new(),
                                                                      X509_STORE_free);
  addAuthorities(store.get(), authorities);
  const std::unique_ptr<STACK_OF(X509), void (*)(STACK_OF(X509)*)> intermediates(
      sk_X509_new_null(), [](STACK_OF(X509) * stack) { sk_X509_free(stack); });
  for (const auto& link : chain) sk_X509_push(intermediates.get(), link.native());

  const std::unique_ptr<X509_STORE_CTX, decltype(&X509_STORE_CTX_free)> check(X509_STORE_CTX_new(),
                                                                              X509_STORE_CTX_free);
  if (X509_STORE_CTX_init(check.get(), store.get(), chain.front().native(), intermediates.get()) !=
      1)
    return false;
  X509_STORE_CTX_set_time(check.get(), 0, std::chrono::system_clock::to_time_t(now));
  const bool verified = X509_verify_cert(check.get()) == 1;
  ERR_clear_error();
  return verified;
}

}  // namespace ccmigrate
