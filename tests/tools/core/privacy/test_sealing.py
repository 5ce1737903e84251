"""Which texts hold a login code or link. The examples are invented and model-labelled."""

import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.core.privacy.sealing.links import has_link
from tools.core.privacy.sealing.scan import Scan
from tools.core.privacy.sealing.secrets import find_codes, holds_secret

TRACKED = "(https://click.example.com/ls/click?upn=u001.Qm9vZ2llV29vZ2llMTIz-2FaB3dE9fG1hJ2kL-3D)"
MENU = "\n".join(f"{label} {TRACKED}" for label in ("Women", "Men", "Home", "Kids", "Stores", "Journal", "Contact"))


def holds_link(text):
    return has_link(Scan(text))


LANGUAGES = [
    "Your verification code is 482913.",
    "Ihr Bestätigungscode lautet 482913.",
    "Dein Einmalpasswort: 482913",
    "Votre code de vérification est le 482913.",
    "Tu código de seguridad es 482913",
    "Seu código de acesso é 482913. Não compartilhe.",
    "Il tuo codice di verifica è 482913",
    "Je inlogcode is 482913",
    "Twój kod weryfikacyjny to 482913",
    "Váš ověřovací kód je 482913",
    "Din engångskod är 482913",
    "Din bekræftelseskode er 482913",
    "Vahvistuskoodisi on 482913",
    "DOĞRULAMA KODUNUZ: 482913",
    "Tek kullanımlık şifreniz 482913",
    "Ваш код подтверждения: 482913",
    "Ваш одноразовий пароль — 482913",
    "رمز التحقق الخاص بك هو 482913",
    "קוד האימות שלך הוא 482913",
    "आपका सत्यापन कोड 482913 है।",
    "Kode verifikasi Anda adalah 482913",
    "Mã xác minh của bạn là 482913",
    "รหัสยืนยันของคุณคือ 482913",
    "【青鸟】您的验证码为482913，5分钟内有效。",
    "您的驗證碼是482913",
    "認証コードは482913です。",
    "인증번호 [482913]를 입력해 주세요.",
]


@pytest.mark.parametrize("text", LANGUAGES)
def test_code_is_found_in_each_language(text):
    assert set(find_codes(text)) == {"482913"}


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Your code is 4821", "4821"),
        ("Your login code is 2019.", "2019"),
        ("Your sign-in code: 482 913", "482 913"),
        ("Your Fernchat code: 482-913", "482-913"),
        ("G-482913 is your Gander verification code.", "G-482913"),
        ("482913 is your Plume confirmation code", "482913"),
        ("Security code: 4829130571", "4829130571"),
        ("Here is the Anvil Guard code you need to log in:\n\nF7K2Q\n\nThanks", "F7K2Q"),
        ("Your login code: QXT-PLM", "QXT-PLM"),
        ("Copy and paste this temporary login code:\nfern-oak-mild-tusk", "fern-oak-mild-tusk"),
        ("Your one-time code\n4 | 8 | 2 | 9 | 1 | 3\nThanks", "4 | 8 | 2 | 9 | 1 | 3"),
        ("Your one-time code\n4\n8\n2\n9\n1\n3\nThanks", "4\n8\n2\n9\n1\n3"),
        ("認証コード：４８２９１３", "482913"),
        ("رمز التحقق: ٤٨٢٩١٣", "٤٨٢٩١٣"),
        ("Your veri\u00adfication co\u200dde is 48\u200c29\u200b13", "482913"),
        ("Thanks!\n> > Your verification\n> > code is\n> > 482913", "482913"),
        ("Enter 482913 to sign in to Plume.", "482913"),
        ("Verify your email\n\n482913\n\nThe Plume team", "482913"),
        ("482913\n\nUse the code above to finish. It expires in 10 minutes.", "482913"),
        ("482913 is the OTP for your payment of INR 4500 on card 7712.", "482913"),
        ("Enter this code to verify your phone number: 482913", "482913"),
        ("To see your booking, enter this code:\n482913\nIt is valid for 10 minutes.", "482913"),
        ("Your backup codes\n\n1. 4829 1305\n2. 7712 0093", "4829 1305"),
        ("Recovery codes:\n\na81f3-9c0d2\n77b1e-04f9a", "a81f3-9c0d2"),
        ("Your temporary password is Xk9#mP2q.", "Xk9#mP2q"),
        ("Temporary password: sunflower", "sunflower"),
        ("Username: ann\nPassword: tr0ub4dor", "tr0ub4dor"),
        ("仮パスワード：aB3dE9fG", "aB3dE9fG"),
        ("Verification code #482913", "482913"),
        ("Use 482913 to approve your payment.", "482913"),
        ("Your access code\n\nAccess code: 7H2K9P", "7H2K9P"),
        ("Confirm your email\n\n" + "We are glad to have you. " * 15 + "\n\n482913", "482913"),
        ("Your temporary password\n\nXk9#mP2q\n\nThanks", "Xk9#mP2q"),
        ("Your OTP is-482913", "482913"),
        ("Code:482913.Do not share it", "482913"),
        ("Your verification code is 482913 10 minutes remain", "482913"),
    ],
)
def test_code_is_found_as_it_really_comes(text, code):
    assert find_codes(text)
    assert find_codes(text)[0] == code


@pytest.mark.parametrize(
    "text",
    [
        "Your order 482913 has shipped. Sign in to follow it.",
        "Your flight to Lisbon\n\nConfirmation code: HX4K2P\nSign in to manage your trip.",
        "Booking confirmed\nConfirmation number: 4829130571\nPIN code: 4821",
        "Ihre Buchung\n\nBestätigungscode: 482913",
        "Votre code de réservation : 482913",
        "Код бронирования: 482913",
        "予約確認番号：482913",
        "您的取件码为482913",
        "Tracking code: 4829130571",
        "Sign in and use code SAVE20 for 20% off.",
        "Your one-time discount code: 4K7Q2M",
        "Postal code: 560001",
        "Join the call\nMeeting ID: 482 9130 5712\nPasscode: 482913",
        "Meeting ID: 482 913 057\nPassword: aB3dE9",
        "Wi-Fi password: sunny2024",
        "The door code is 4821, see you at six.",
        "The build failed with error code 80070005.",
        "Invoice 482913 is due. We will never ask for your verification code.",
        "Never share your OTP with anyone.\nRef no: 482913",
        "Never share your one-time code. Questions? Call 0800 482 913 or +1 555 010 4821.",
        "In 2024 thieves took verification codes from 4500 people, and 250000 more were at risk.",
        "Why SMS verification codes fail\n\nRFC 6238 and FIDO2 explained, with SHA256.",
        "Your password was changed on 2025-03-04 at 10:45.",
        "Password must be 12 characters long.",
        "New sign-in from Chrome 120.0.6099 at 192.0.2.44. Turn on two-factor codes.",
        "I pushed the code, see commit 4f9a2c1 and ticket 48213.",
        "Your receipt\n\nCard ending 4821\nAuthorization code: 482913",
        "Checking a password\nis_valid = check(max_tokens=1024)",
        "Sort code: 20-45-77\nAccount number: 48291305",
        "Enter your security code in the app.\n\nPlume Inc., 1600 Elm Street, Springfield, CA 94043",
        "",
    ],
)
def test_other_numbers_stay_readable(text):
    assert find_codes(text) == []
    assert not holds_secret(text)


@pytest.mark.parametrize(
    "link",
    [
        "https://example.com/reset-password?token=abc123",
        "https://example.com/password/reset/9f8e7d6c5b4a39281706",
        "https://example.com/auth/magic/Zk3Qp8Lm2Xv9Rt4W",
        "https://example.com/users/confirmation?confirmation_token=xYzAbCdEfGh",
        "https://example.com/__/auth/action?mode=signIn&oobCode=Zk3Qp8Lm2Xv9",
        "https://example.com/verify/3f2b8c1e-77aa-4d0e-9b1c-0a1b2c3d4e5f",
        "https://example.com/wp-login.php?action=rp&key=Zk3Qp8Lm2Xv9&login=ann",
        "https://example.com/reset?token=Zk3Qp8Lm2Xv9&next=https://example.com/home",
        "https://t.example.org/c?u=https%3A%2F%2Fexample.com%2Flogin%3Ftoken%3DZk3Qp8Lm2Xv9&id=7",
        "https://t.example.org/c/" + base64.urlsafe_b64encode(b"https://example.com/reset?token=Zk3Qp8Lm").decode(),
        "plume://login?token=Zk3Qp8Lm2Xv9",
    ],
)
def test_link_that_says_what_it_is_needs_no_words(link):
    assert holds_link(f"Here you go: {link}")


@pytest.mark.parametrize(
    "text",
    [
        "Reset your password {}",
        "Please confirm your email address.\n\nConfirm {}",
        "Here is your magic link {}",
        "Sign in to Plume {}\n\nThis link expires in 1 hour.",
        "Log in {}\n\nIf you didn't request this, you can ignore this email.",
        "Forgot your password? No problem.\nContinue {}\nThe link can only be used once.",
        "If you didn't ask for this, ignore it, or else reset your password here {}",
        "Welcome aboard! Set your password {}",
        "New device. Approve this sign-in {}\nThe link is valid for 15 minutes.",
        "> Activate your\n> account {}",
        "Sign in to Plume\n\nHello Ann!\n\nSign in {}",
        "Setzen Sie Ihr Passwort zurück {}",
        "Bitte bestätige deine E-Mail-Adresse {}",
        "Réinitialiser mon mot de passe {}",
        "Tu enlace para iniciar sesión {}",
        "Redefinir senha {}",
        "Reimposta la password {}",
        "Wachtwoord opnieuw instellen {}",
        "Zresetuj hasło {}",
        "Obnovit heslo {}",
        "Återställ ditt lösenord {}",
        "Şifrenizi sıfırlayın {}",
        "Подтвердите адрес электронной почты {}",
        "Скинути пароль {}",
        "إعادة تعيين كلمة المرور {}",
        "איפוס סיסמה {}",
        "अपना पासवर्ड रीसेट करें {}",
        "Atur ulang kata sandi {}",
        "Đặt lại mật khẩu {}",
        "รีเซ็ตรหัสผ่าน {}",
        "请点击链接激活您的账户 {}",
        "重設密碼 {}",
        "パスワードの再設定はこちら {}",
        "비밀번호 재설정 {}",
    ],
)
def test_tracked_link_is_known_by_its_words(text):
    assert holds_link(text.format(TRACKED))
    assert not holds_link(text.format("(https://example.com/account)"))


@pytest.mark.parametrize(
    "text",
    [
        f"New sign-in on Linux. If this wasn't you, reset your password {TRACKED}",
        f"New sign-in. If this was you, ignore this mail. Not you? Act now.\nReset password {TRACKED}",
        f"Your password was changed. If you didn't request this, reset your password {TRACKED}",
        f"Neue Anmeldung. Wenn Sie das nicht waren, setzen Sie Ihr Passwort zurück {TRACKED}",
        f"Someone signed in from Oslo. If you don't recognize this, reset your password {TRACKED}",
        f"Your statement is ready. Log in {TRACKED}\nForgot your password? {TRACKED}",
        f"Sign in {TRACKED} to pay. If you have already paid, please ignore this email.",
        f"Sign in {TRACKED} before the offer expires in 30 minutes!",
        f"Your booking is confirmed. This confirmation email is your receipt. View {TRACKED}",
        f"Download {TRACKED}. The link expires in 24 hours, so be quick about it.\n\nSign in {TRACKED}",
        f"Turn on two-factor authentication for your account. Learn more {TRACKED}",
        f"Diese E-Mail ist Ihre Bestätigung. Details {TRACKED}",
        f"Please confirm your appointment {TRACKED}",
        f"Spring is here\n{MENU}\nAccount {TRACKED} | Reset password {TRACKED}",
        f"The weekly read\n{MENU}\nWhy magic links beat passwords {TRACKED}",
        "Unsubscribe (https://example.com/email/confirm/unsubscribe?token=Zk3Qp8Lm2Xv9Rt4W)",
        "Read https://example.com/blog/how-to-reset-your-password-in-2025?utm_id=Zk3Qp8Lm2Xv9Rt4W",
        "See https://example.com/login?next=/orders/4829130571&utm_campaign=Zk3Qp8Lm2Xv9Rt4W",
        "https://t.example.org/c?u=https%3A%2F%2Fexample.com%2Fpassword%2Freset&token=Zk3Qp8Lm2Xv9Rt4W",
        "The plan: https://docs.example.com/d/1aB3dE9fG1hJ2kL4mN6pQ8rS/edit",
    ],
)
def test_other_links_stay_readable(text):
    assert not holds_secret(text)


def test_request_above_a_long_footer_is_found():
    assert holds_link(f"Welcome\n\n{'We are glad to have you. ' * 6}\nVerify your email {TRACKED}\n\n{MENU}")


@pytest.mark.parametrize("filler", ["1", "1 ", "a-", "A", "> ", "\n", "://", "%25", "reset", "code ", "é"])
def test_code_is_found_after_a_flood(filler):
    assert find_codes(f"Your OTP {filler * 20_000}.\n\nYour login code is 482913")


@given(st.lists(st.sampled_from([*LANGUAGES, TRACKED, "reset password", "\x01", "İ", "\n"]) | st.text(), max_size=6))
def test_no_other_text_hides_a_code(pieces):
    assert find_codes(" ".join(pieces) + "\n\nYour login code is 482913.")
